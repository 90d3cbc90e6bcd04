import { Draft, type Decision, type Observed } from './draft.ts';
import { summarise } from './policies/conditions.ts';
import { enforceDeadlines, expire, revive } from './policies/deadlines.ts';
import { tend } from './policies/gang.ts';
import { followProgress } from './policies/progress.ts';
import { begin } from './policies/start.ts';
import { sweep } from './policies/sweep.ts';
import { assess, showsLastStep } from './policies/verdict.ts';
import { growVolume, keepVolume } from './policies/volume.ts';
import type { Training } from './training.ts';

/** Everything that the operator does about one run, from what it sees now. It touches nothing. */
export function decide(training: Training, observed: Observed, now: number): Decision {
  const run = new Draft(training, observed, now);
  revive(run);
  if (!run.finished) advance(run);
  if (!run.finished) enforceDeadlines(run);
  growVolume(run);
  sweep(run);
  expire(run);
  summarise(run);
  return run.decision;
}

function advance(run: Draft): void {
  const { status, spec } = run;
  const hadAttempt = status.attempt !== undefined;
  if (status.attempt && showsLastStep(run, status.attempt)) return;
  if (status.attempt) followProgress(run, status.attempt);
  if (status.attempt) assess(run, status.attempt);
  if (spec.suspend) run.stop('Normal', { reason: 'Suspending', message: 'Saving, then freeing every pod.' });
  // The end of one attempt is written before the next one begins.
  if (!status.attempt && (hadAttempt || spec.suspend)) return;
  if (!keepVolume(run)) return;
  if (!hadAttempt) begin(run);
  if (status.attempt) tend(run, status.attempt);
}
