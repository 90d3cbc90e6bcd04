import { randomBytes } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import getPort from 'get-port';
import type { Member } from '../plan/gang.ts';
import type { Sync } from '../plan/protocol.ts';
import { InputError } from '../system/errors.ts';
import { sum } from '../system/mean.ts';
import { LocalMember, LOOPBACK } from './member.ts';
import { commandOf, findVllm } from './programs.ts';

/** The workers of `pso run`. One that the next phase needs too is kept, which saves starting PyTorch again. */
export class LocalGang {
  readonly token = randomBytes(24).toString('hex');
  workers: LocalMember[] = [];
  readonly #gpus: string[];
  readonly #logs: string;
  readonly #cuda: boolean;
  readonly #threads: number;
  readonly #devices = new Map<LocalMember, string[]>();
  #rendezvousPort = 0;

  /** @param gangs Every phase's, so that each engine gets one share of the cores for the whole run. */
  constructor(gangs: Member[][], gpus: string[], logs: string) {
    for (const gang of gangs) assertEnoughGpus(gang, gpus.length);
    if (gangs.flat().some(({ vllm }) => vllm)) findVllm();
    this.#gpus = gpus;
    this.#logs = logs;
    this.#cuda = gangs.flat().some((member) => member.gpus > 0);
    // Now, since a network that fails when Stage II first needs Redis would fail hours into the run.
    if (gangs.flat().some(({ redis }) => redis)) commandOf('redis-server', this.#cuda);
    const engines = Math.max(...gangs.map((gang) => sum(gang.map((member) => member.engines))));
    this.#threads = Math.max(1, Math.floor(availableParallelism() / engines));
  }

  /** Starts the members that are missing, and ends those that are not wanted or have partly died. */
  async become(wanted: Member[]): Promise<void> {
    const isWanted = (worker: LocalMember): boolean =>
      worker.running && wanted.some((member) => isDeepStrictEqual(member, worker.member));
    await this.dismiss((worker) => !isWanted(worker));
    if (!this.workers.some(({ member }) => member.role === 'learner'))
      this.#rendezvousPort = await getPort({ host: LOOPBACK });
    for (const member of wanted.toSorted((a, b) => b.gpus - a.gpus)) {
      if (this.workers.some((worker) => isDeepStrictEqual(member, worker.member))) continue;
      const devices = this.#leastUsedGpus(member.gpus);
      const worker = await this.start(member, { CUDA_VISIBLE_DEVICES: devices.join(',') });
      this.workers.push(worker);
      this.#devices.set(worker, devices);
    }
  }

  start(member: Member, env: Record<string, string>): Promise<LocalMember> {
    return LocalMember.start(member, {
      env: {
        OMP_NUM_THREADS: process.env.OMP_NUM_THREADS ?? String(this.#threads),
        GLOO_SOCKET_IFNAME: loopbackInterface(),
        NCCL_SOCKET_IFNAME: loopbackInterface(),
        PSO_TOKEN: this.token,
        ...env,
      },
      cuda: this.#cuda,
      log: join(this.#logs, `${member.role}-${member.index}.log`),
      rendezvousPort: this.#rendezvousPort,
    });
  }

  async dismiss(which: (worker: LocalMember) => boolean = () => true): Promise<void> {
    const leaving = this.workers.filter(which);
    this.workers = this.workers.filter((worker) => !leaving.includes(worker));
    for (const worker of leaving) this.#devices.delete(worker);
    await Promise.all(leaving.map((worker) => worker.kill()));
  }

  async ready(): Promise<Sync['workers']> {
    const listed = this.workers.map(async (worker) =>
      (await worker.isReady()) ? [{ name: worker.name, role: worker.member.role, urls: worker.urls }] : [],
    );
    return (await Promise.all(listed)).flat();
  }

  /** Roles share GPUs when the machine has fewer than the gang asks for. */
  #leastUsedGpus(count: number): string[] {
    const used = [...this.#devices.values()].flat();
    const users = (gpu: string): number => used.filter((one) => one === gpu).length;
    return this.#gpus.toSorted((a, b) => users(a) - users(b)).slice(0, count);
  }
}

const loopbackInterface = (): string => (process.platform === 'darwin' ? 'lo0' : 'lo');

function assertEnoughGpus(gang: Member[], present: number): void {
  const total = sum(gang.map(({ gpus }) => gpus));
  if (total > present && gang.some(({ vllm, gpus }) => vllm && gpus > 0)) {
    const advice = 'Lower the gpus or replicas of its roles, or use rollout.engine: Builtin.';
    throw new InputError(
      'NoGpu',
      `vLLM shares no GPU, so this run needs ${total} and this machine has ${present || 'none'}. ${advice}`,
    );
  }
  for (const { role, gpus, replicas } of gang) {
    // The learner's ranks cannot share one.
    const needed = role === 'learner' ? gpus * replicas : gpus;
    if (needed <= present) continue;
    throw new InputError(
      'NoGpu',
      `spec.${role} asks for ${needed} GPU${needed > 1 ? 's' : ''} and this machine has ${present || 'none'}. Lower spec.${role}.gpus; 0 runs it on the CPU.`,
    );
  }
}
