import { InputError } from '../system/errors.ts';
import type { Kubectl } from './kubectl.ts';
import { poll } from './poll.ts';
import { getTraining, hasEnded, TRAININGS, type Training } from './trainings.ts';

const REFRESH_MS = 1000;

export async function suspend(kubectl: Kubectl, name: string, { wait }: { wait: boolean }): Promise<string> {
  if ((await unfinished(kubectl, name)).status.phase === 'Failed')
    throw new InputError('RunEnded', `${name} has failed, and holds no pod that runs. \`resume\` tries it again.`);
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
  const { spec, status } = await unfinished(kubectl, name);
  // The operator tries a failed run again on any edit, and a patch that changes nothing is none.
  if (status.phase === 'Failed') await setSuspended(kubectl, name, true);
  await setSuspended(kubectl, name, false);
  return spec.suspend || status.phase === 'Failed' ? `${name} resumed` : `${name} was not suspended`;
}

async function unfinished(kubectl: Kubectl, name: string): Promise<Training> {
  const training = await getTraining(kubectl, name);
  if (training.status.phase === 'Succeeded') throw new InputError('RunEnded', `${name} has already succeeded.`);
  return training;
}

async function setSuspended(kubectl: Kubectl, name: string, suspend: boolean): Promise<void> {
  await kubectl.text(['patch', TRAININGS, name, '--type=merge', `--patch=${JSON.stringify({ spec: { suspend } })}`]);
}
