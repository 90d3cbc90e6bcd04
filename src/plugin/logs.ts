import type { V1Pod } from '@kubernetes/client-node';
import type { Role } from '../api/phase.ts';
import { InputError, messageOf } from '../system/errors.ts';
import { printable } from '../system/terminal.ts';
import { explain, type Kubectl } from './kubectl.ts';
import { poll } from './poll.ts';
import { getTraining, hasEnded, podsOf, type Training } from './trainings.ts';

export interface LogOptions {
  role?: Role;
  failed?: boolean;
  follow?: boolean;
  tail?: number;
}

const REFRESH_MS = 1000;

export async function showLogs(kubectl: Kubectl, name: string, options: LogOptions): Promise<void> {
  const training = await getTraining(kubectl, name);
  const failed = options.failed ?? (training.status.phase === 'Failed' && training.status.lastFailure !== undefined);
  if (options.follow && !failed) return follow(kubectl, name, options);
  const pods = await (failed ? failedPods : currentPods)(kubectl, training, options.role);
  for (const pod of pods) await print(kubectl, pod, options);
}

async function currentPods(
  kubectl: Kubectl,
  { metadata, status }: Training,
  role: Role = 'coordinator',
): Promise<V1Pod[]> {
  const { phase, number: attempt } = status.attempt ?? {};
  const pods = phase ? (await podsOf(kubectl, { name: metadata.name, role, phase, attempt })).filter(hasStarted) : [];
  if (pods.length > 0) return pods;
  const why =
    status.obstacle?.message ??
    (hasEnded(status.phase)
      ? 'Pods are freed as their phase ends. `kubectl pso report` has the figures of every step.'
      : '');
  const other = status.lastFailure ? 'Add --failed for the attempt that failed.' : '';
  const message = [`${metadata.name} is ${status.phase} and no ${role} pod is running.`, why, other];
  throw new InputError('NoLogs', message.filter(Boolean).join(' '));
}

/** The pod that failed or, given a role, that role's pods in the same attempt. */
async function failedPods(kubectl: Kubectl, { metadata, status }: Training, role?: Role): Promise<V1Pod[]> {
  if (!status.lastFailure) throw new InputError('NoLogs', `no pod of ${metadata.name} has failed.`);
  const { pod: culprit, phase, attempt, message } = status.lastFailure;
  const pods = await podsOf(kubectl, { name: metadata.name, role, phase, attempt });
  const wanted = pods.filter((pod) => hasStarted(pod) && (role ?? pod.metadata?.name === culprit));
  if (wanted.length > 0) return wanted;
  throw new InputError(
    'NoLogs',
    `${role ? `that attempt's ${role} pods are` : `pod ${culprit} is`} gone. The failure was: ${message}`,
  );
}

/** Follows a role from pod to pod, through phases and restarts, until the run ends. */
async function follow(kubectl: Kubectl, name: string, options: LogOptions): Promise<void> {
  const streams = new Map<string | undefined, Promise<unknown>>();
  // A pod may go before its logs are asked for, which is no reason to stop following the next.
  const note = (error: unknown): unknown => process.stderr.write(`pso: ${printable(messageOf(error))}\n`);
  const read = async (): Promise<[Training, V1Pod[]]> => [
    await getTraining(kubectl, name),
    await podsOf(kubectl, { name, role: options.role ?? 'coordinator' }),
  ];
  for await (const [{ status }, pods] of poll(read, REFRESH_MS)) {
    for (const pod of pods.filter((pod) => hasStarted(pod) && !streams.has(pod.metadata?.uid))) {
      streams.set(pod.metadata?.uid, print(kubectl, pod, options).catch(note));
    }
    if (hasEnded(status.phase)) break;
  }
  await Promise.all(streams.values());
}

function hasStarted(pod: V1Pod): boolean {
  const containers = [...(pod.status?.containerStatuses ?? []), ...(pod.status?.initContainerStatuses ?? [])];
  const hasLogs = (container: (typeof containers)[number]): boolean => !container.state?.waiting;
  // A sidecar that keeps crashing holds the main container back, and is the one with something to say.
  return (
    containers.length > 0 && (containers.every(hasLogs) || containers.some(({ restartCount }) => restartCount > 0))
  );
}

async function print(kubectl: Kubectl, pod: V1Pod, { follow = false, tail = -1 }: LogOptions): Promise<void> {
  const flags = ['--all-containers', '--ignore-errors', '--prefix', `--follow=${follow}`, `--tail=${tail}`];
  let silent = true;
  try {
    for await (const line of kubectl.stream(['logs', ...flags, `pod/${pod.metadata?.name}`])) {
      silent = false;
      process.stdout.write(`${printable(String(line).replace(/^\[pod\//, '['))}\n`);
    }
  } catch (error) {
    explain(error);
  }
  if (silent && tail !== 0) process.stderr.write(`[${pod.metadata?.name}] has logged nothing\n`);
}
