import { InputError } from '../system/errors.ts';
import type { Kubectl } from './kubectl.ts';
import { poll } from './poll.ts';
import { getTraining, hasEnded, TRAININGS } from './trainings.ts';

const REFRESH_MS = 1000;

export async function suspend(kubectl: Kubectl, name: string, { wait }: { wait: boolean }): Promise<string> {
  await setSuspended(kubectl, name, true);
  if (!wait) return `${name} will save and then free its pods`;
  process.stderr.write(`Waiting for ${name} to save and free its pods. It goes on if you press Ctrl-C.\n`);
  const readings = poll(() => getTraining(kubectl, name), REFRESH_MS);
  for (;;) {
    const { status } = (await readings.next()).value;
    if (status.phase === 'Suspended') return `${name} suspended`;
    if (hasEnded(status.phase)) return `${name} ended first: ${status.phase}`;
  }
}

export async function resume(kubectl: Kubectl, name: string): Promise<string> {
  return (await setSuspended(kubectl, name, false)) ? `${name} resumed` : `${name} was not suspended`;
}

/** @returns Whether that changed anything. */
async function setSuspended(kubectl: Kubectl, name: string, suspend: boolean): Promise<boolean> {
  const { spec, status } = await getTraining(kubectl, name);
  if (status.phase === 'Succeeded') throw new InputError('RunEnded', `${name} has already succeeded.`);
  if (status.phase === 'Failed') {
    throw new InputError(
      'RunEnded',
      `${name} has failed. Any edit of its spec, such as a higher backoffLimit, resumes it from its last checkpoint.`,
    );
  }
  await kubectl.text(['patch', TRAININGS, name, '--type=merge', `--patch=${JSON.stringify({ spec: { suspend } })}`]);
  return spec.suspend !== suspend;
}
