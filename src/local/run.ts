import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { DEMO_MODEL } from '../api/model.ts';
import type { Phase } from '../api/phase.ts';
import { recipe, type Spec } from '../api/training.ts';
import { Layout } from '../output/layout.ts';
import { readOwnRecord } from '../output/run-record.ts';
import { readSummary } from '../output/summary.ts';
import { hubCache } from '../hub/cache.ts';
import { gangOf, type Member } from '../plan/gang.ts';
import { phasesOf } from '../plan/phases.ts';
import { assign, type Assignment, type Outcome } from '../plan/protocol.ts';
import { codeOf, Failure, InputError, messageOf } from '../system/errors.ts';
import { attempt, KILLED } from './attempt.ts';
import type { Display } from './display.ts';
import { LocalGang } from './gang.ts';
import { visibleGpus } from './programs.ts';

/** Someone is watching, and running the command again resumes: a fault of our own that comes back is theirs to see. */
const PATIENCE = 2;

export interface LocalRun {
  name: string;
  spec: Spec;
  output: string;
  /** The folder of the manifest. */
  base: string;
  display: Display;
  stop: AbortSignal;
}

/** The launcher that needs no cluster. Returns whether the run finished, rather than being stopped. */
export async function runLocally(run: LocalRun): Promise<boolean> {
  const { name, spec, output, base, display } = run;
  const layout = new Layout(output);
  if ((await readOwnRecord(layout, recipe.parse(spec))) && (await readSummary(layout)).phase === 'Succeeded')
    return true;
  const gpus = visibleGpus();
  const gangs = new Map(phasesOf(spec).map((phase) => [phase, gangOf(spec, phase, gpus.length > 0)]));
  const logs = join(output, 'logs');
  const gang = new LocalGang([...gangs.values()], gpus, logs);
  const unlock = await claim(output, logs);
  try {
    for (const [phase, members] of gangs) {
      const roles = [...new Set(members.map(({ role }) => role))];
      const job = assign(spec, { name, phase, roles, folders: { output, base, cache: hubCache() } });
      if (run.stop.aborted || !(await runPhase(run, gang, members, job))) return false;
      if (phase === 'Preparing' && gpus.length === 0 && spec.model.source !== DEMO_MODEL)
        display.say('nvidia-smi shows no GPU, so this runs on the CPU.');
    }
    return true;
  } finally {
    await gang.dismiss();
    await unlock();
  }
}

async function runPhase(
  { spec, display, stop }: LocalRun,
  gang: LocalGang,
  members: Member[],
  job: Assignment,
): Promise<boolean> {
  const phase: Phase = job.phase;
  let crashes = 0;
  let repeats = 0;
  let last = '';
  const survives = (message: string): boolean => {
    if (++crashes > spec.backoffLimit) return false;
    display.say(`${message} Trying again.`);
    return true;
  };
  for (;;) {
    const watcher = { stop, lost: survives, progress: display.progress.bind(display, phase) };
    const outcome: Outcome = await attempt(gang, members, job, watcher);
    display.finish(phase, outcome);
    if (outcome.result === 'Succeeded') return true;
    if (outcome.result === 'Invalid') throw new InputError(outcome.reason, outcome.message);
    if (stop.aborted) return false;
    repeats = outcome.message === last && outcome.reason !== KILLED ? repeats + 1 : 1;
    last = outcome.message;
    if (outcome.result === 'Crashed' && (repeats >= PATIENCE || !survives(outcome.message)))
      throw new Failure(outcome.reason, `${phase} failed. ${outcome.message}`);
    await gang.dismiss(({ member }) => member.role === 'learner');
    await sleep(Math.min(crashes, 10) * 100);
  }
}

/** A lock whose holder was killed goes stale in a few seconds, so that is how long this waits for it. */
async function claim(output: string, logs: string): Promise<() => Promise<void>> {
  try {
    await mkdir(logs, { recursive: true });
    const retries = { retries: 12, factor: 1, minTimeout: 500 };
    // If the lock is lost while this process is stalled, the staging folder still keeps two attempts apart.
    const unlock = await lock(output, {
      lockfilePath: join(logs, '.lock'),
      stale: 5000,
      retries,
      onCompromised: () => undefined,
    });
    return () => unlock().catch(() => undefined);
  } catch (cause) {
    const why = codeOf(cause) === 'ELOCKED' ? 'another `pso run` is using it' : messageOf(cause);
    throw new InputError('OutputInUse', `Cannot write to ${output}: ${why}.`, { cause });
  }
}
