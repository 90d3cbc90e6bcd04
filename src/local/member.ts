import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import type { Member } from '../plan/gang.ts';
import { portsNeeded, processesOf, servingPorts, type Process } from '../plan/processes.ts';
import { isHealthy } from '../system/call.ts';
import { commandOf, pythonEnvironment } from './programs.ts';

export const LOOPBACK = '127.0.0.1';
const LAST_WORDS_BYTES = 2000;

/**
 * Runs a command with its standard input as a lifeline: when `pso run` ends, however it ends, the pipe closes and the
 * command's whole process group is killed.
 */
const LIFELINE = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-';

export interface Setting {
  env: Record<string, string>;
  cuda: boolean;
  /** The file that its processes write to. */
  log: string;
  rendezvousPort: number;
}

let incarnations = 0;

/** What a pod is in a cluster: one member's processes, on loopback. */
export class LocalMember {
  readonly member: Member;
  readonly name: string;
  readonly urls: string[];
  readonly log: string;
  /** Settles when the first of its processes ends, with how it did. */
  readonly ended: Promise<{ how: string; killed: boolean }>;
  running = true;
  readonly #scratch: string;
  readonly #children: ChildProcess[];
  #listening = false;

  private constructor(member: Member, setting: Setting, ports: number[], scratch: string) {
    this.member = member;
    this.name = `${member.role}-${member.index}-${++incarnations}`;
    this.urls = servingPorts(member, ports).map((port) => `http://${LOOPBACK}:${port}`);
    this.log = setting.log;
    this.#scratch = scratch;
    const site = { host: LOOPBACK, ports, scratch, rendezvous: { host: LOOPBACK, port: setting.rendezvousPort } };
    const processes = processesOf(member, site);
    this.#children = processes.map((one) => start(one, setting));
    const exits = this.#children.map(async (child, at) => {
      const [code, signal] = (await once(child, 'exit')) as [number | null, string | null];
      const how = `${processes[at]?.name} process ended with ${signal ?? `exit code ${code}`}`;
      return { how, killed: signal === 'SIGKILL' };
    });
    this.ended = Promise.race(exits).finally(() => (this.running = false));
  }

  static async start(member: Member, setting: Setting): Promise<LocalMember> {
    const ports = await Promise.all(Array.from({ length: portsNeeded(member) }, () => getPort({ host: LOOPBACK })));
    return new LocalMember(member, setting, ports, await mkdtemp(join(tmpdir(), 'pso-')));
  }

  async isReady(): Promise<boolean> {
    this.#listening ||= (await Promise.all(this.urls.map(isHealthy))).every(Boolean);
    return this.running && this.#listening;
  }

  /** The last line that it logged. */
  async lastWords(): Promise<string> {
    await using file = await open(this.log);
    const position = Math.max(0, (await file.stat()).size - LAST_WORDS_BYTES);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(LAST_WORDS_BYTES), position });
    return buffer.toString('utf8', 0, bytesRead).trim().split('\n').at(-1) ?? '';
  }

  async kill(): Promise<void> {
    const alive = this.#children.filter((child) => child.exitCode === null && child.signalCode === null);
    for (const child of this.#children) child.stdin?.destroy();
    await Promise.all(alive.map((child) => once(child, 'exit')));
    await rm(this.#scratch, { recursive: true, force: true });
  }
}

function start({ program, args, env }: Process, setting: Setting): ChildProcess {
  const log = openSync(setting.log, 'a');
  const child = spawn('/bin/sh', ['-c', LIFELINE, 'sh', ...commandOf(program, setting.cuda), ...args], {
    env: { ...process.env, ...(program === 'python' && pythonEnvironment()), ...setting.env, ...env },
    stdio: ['pipe', log, log],
    // In a group of its own, so that Ctrl-C reaches only `pso run`, which has the coordinator save first.
    detached: true,
  });
  closeSync(log);
  return child;
}
