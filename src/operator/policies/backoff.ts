import type { Attempt, Cause } from '../../api/status.ts';
import { bounded, type Draft } from '../draft.ts';
import type { PodView } from '../pod-view.ts';

const FIRST_SECONDS = 5;
const LONGEST_SECONDS = 300;

/** A pod that the cluster turns away before it starts costs nothing, but must not be made again in a tight loop. */
export const TURNED_AWAY_SECONDS = 5;

export function recordFailure(run: Draft, attempt: Attempt, pod: PodView, cause: Cause): void {
  const where = { pod: pod.name, phase: attempt.phase, attempt: attempt.number };
  run.status.lastFailure = { ...bounded(cause), ...where, time: run.time() };
}

/** Spends one of backoffLimit, or fails the run. Returns when to try again. */
export function countCrash(run: Draft, attempt: Attempt, pod: PodView, cause: Cause): string {
  const failures = ++run.record(attempt.phase).failures;
  recordFailure(run, attempt, pod, cause);
  if (failures > run.spec.backoffLimit) {
    const limit = `${attempt.phase} has used up its backoffLimit of ${run.spec.backoffLimit}; edit the spec or run \`kubectl pso resume\`.`;
    run.fail({ reason: cause.reason, message: `${limit} ${cause.message}` });
  } else run.emit('Warning', cause);
  return run.time(Math.min(FIRST_SECONDS * 2 ** (failures - 1), LONGEST_SECONDS));
}
