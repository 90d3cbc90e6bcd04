/** Whether an attempt is over, judged by its coordinator and learners, and what that costs the run. */
import type { Attempt, Cause } from '../../api/status.ts';
import { outcome as outcomeSchema, type Outcome } from '../../plan/protocol.ts';
import type { Draft } from '../draft.ts';
import type { PodView } from '../pod-view.ts';
import { COORDINATOR, podName, seatsOf } from '../training.ts';
import { countCrash, recordFailure, TURNED_AWAY_SECONDS } from './backoff.ts';
import { crashOf, deleted, disruptionOf, hung, nodeLost } from './exits.ts';
import { showProgress } from './progress.ts';
import { isHung, silenceOf } from './sync.ts';

/** Kubernetes takes up to a minute to notice a dead node. */
const NODE_NOTICE_SECONDS = 70;
const SIGTERM_CODE = 143;

/** The pods without which the attempt cannot go on. */
interface Core {
  attempt: Attempt;
  coordinator?: PodView;
  learners: PodView[];
  /** The names of those that do not exist. */
  missing: string[];
}

/** A phase's last step is written under its own name before the next phase takes the status. True if that is now. */
export function showsLastStep(run: Draft, attempt: Attempt): boolean {
  const { result, progress } = outcomeOf(run.podAt(attempt, COORDINATOR)) ?? {};
  if (result !== 'Succeeded' || !progress?.step || progress.step === run.status.progress?.step) return false;
  showProgress(run, attempt, progress);
  run.wakeAt(run.now);
  return true;
}

export function assess(run: Draft, attempt: Attempt): void {
  const core = coreOf(run, attempt);
  const outcome = outcomeOf(core.coordinator);
  if (outcome && conclude(run, core, outcome)) return;
  if (yieldToCluster(run, core)) return;
  if (outcome?.result === 'Interrupted') return interrupt(run, attempt, outcome);
  const crash = reportedCrash(core, outcome) ?? podCrash(core) ?? quietCrash(run, core, outcome);
  if (crash) settle(run, core, crash);
}

/** Success and bad input stand, whatever became of the pods. True if it was either. */
function conclude(run: Draft, { attempt, coordinator }: Core, outcome: Outcome): boolean {
  if (outcome.progress) showProgress(run, attempt, outcome.progress);
  if (outcome.result === 'Succeeded') succeed(run, attempt, outcome);
  if (outcome.result === 'Invalid' && coordinator) {
    recordFailure(run, attempt, coordinator, outcome);
    run.fail(outcome);
  }
  return run.status.attempt === undefined;
}

function coreOf(run: Draft, attempt: Attempt): Core {
  const seats = seatsOf(attempt).filter(({ role }) => role === 'coordinator' || role === 'learner');
  const names = seats.map((seat) => podName(run.training, attempt, seat));
  const pods = names.flatMap((name) => run.pods.get(name) ?? []);
  return {
    attempt,
    coordinator: pods.find(({ role }) => role === 'coordinator'),
    learners: pods.filter(({ role }) => role === 'learner'),
    missing: names.filter((name) => !run.pods.has(name)),
  };
}

function outcomeOf(coordinator: PodView | undefined): Outcome | undefined {
  if (!coordinator?.exit) return undefined;
  try {
    return outcomeSchema.parse(JSON.parse(coordinator.exit.message));
  } catch {
    // It died without a word, and the message is the end of its log.
    return undefined;
  }
}

function succeed(run: Draft, { phase }: Attempt, outcome: Outcome): void {
  const { status } = run;
  Object.assign(run.record(phase), { completionTime: run.time(), notices: status.notices });
  run.endAttempt();
  run.emit('Normal', { reason: 'PhaseSucceeded', message: `${phase} succeeded.` });
  status.memoryBytes = outcome.memoryBytes ?? status.memoryBytes;
  status.notices = undefined;
  if (run.phase) status.progress = undefined;
  else Object.assign(status, { phase: 'Succeeded', completionTime: run.time() });
}

/** Preemption, eviction, deletion and node loss. True if there was any. */
function yieldToCluster(run: Draft, { attempt, coordinator, learners, missing }: Core): boolean {
  // Until the attempt runs, a missing pod is one that has yet to be made.
  const [gone] = attempt.runningSince ? missing : [];
  const own = coordinator && disruptionOf(coordinator);
  const cause = own ?? learners.map(disruptionOf).find(Boolean) ?? (gone && deleted(gone));
  if (!cause) return false;
  if (gone) run.decision.needs.add('pods');
  // A learner that is told to end goes on serving through its grace period, which may be enough to save.
  const canSave = attempt.runningSince && !own && !gone && [coordinator, ...learners].every(isAlive(run));
  run.status.node = undefined;
  if (canSave) run.stop('Warning', cause);
  else interrupt(run, attempt, cause);
  return true;
}

function isAlive(run: Draft): (pod: PodView | undefined) => boolean {
  return (pod) => Boolean(pod?.running && !pod.nodeLost && !(pod.deletion && run.passed(pod.deletion.deadline)));
}

function interrupt(run: Draft, attempt: Attempt, { reason, message }: Cause): void {
  if (!attempt.stopping) run.emit('Warning', { reason, message: `${message} ${attempt.phase} resumes at no cost.` });
  if (!attempt.runningSince) run.status.retryTime = run.time(TURNED_AWAY_SECONDS);
  run.endAttempt();
}

type Crash = { pod: PodView; cause: Cause };

function reportedCrash({ coordinator }: Core, outcome: Outcome | undefined): Crash | undefined {
  if (!coordinator || !outcome) return undefined;
  const { reason, message } = outcome;
  // In these cases the coordinator saw only the effect.
  if (reason === 'LearnerLost' || coordinator.sidecarExit) return undefined;
  return { pod: coordinator, cause: { reason, message: `${message} (Reported by pod ${coordinator.name}.)` } };
}

/** When one rank of a learner dies the others follow, so the first to end is the one to quote. */
function podCrash({ coordinator, learners }: Core): Crash | undefined {
  const byTime = learners.toSorted((a, b) => (a.exit?.time ?? '').localeCompare(b.exit?.time ?? ''));
  const hasSpoken = outcomeOf(coordinator) !== undefined && !coordinator?.sidecarExit;
  const crashes = [...byTime, ...(coordinator && !hasSpoken ? [coordinator] : [])].flatMap((pod) => {
    const cause = crashOf(pod);
    return cause ? { pod, cause } : [];
  });
  return crashes.find(({ cause }) => cause.reason === 'OutOfMemory') ?? crashes[0];
}

/** Trouble that no pod's status shows. */
function quietCrash(run: Draft, { coordinator, learners }: Core, outcome: Outcome | undefined): Crash | undefined {
  const { hangTimeoutSeconds } = run.spec;
  if (!coordinator) return undefined;
  const stuck = learners.find((pod) => isHung(run, coordinator, pod));
  if (stuck) return { pod: stuck, cause: hung(stuck, hangTimeoutSeconds) };
  if (outcome && coordinator.exit) {
    // Without learner pods, as on Ray, there is no node to wait for.
    const isKnown =
      learners.length === 0 ||
      learners.some((pod) => pod.nodeLost) ||
      run.passed(coordinator.exit.time, NODE_NOTICE_SECONDS);
    if (!isKnown) run.obstruct(outcome);
    return isKnown ? { pod: coordinator, cause: outcome } : undefined;
  }
  const silence = silenceOf(run, coordinator);
  if (!silence || !run.passed(silence.since, coordinator.nodeLost ? NODE_NOTICE_SECONDS : hangTimeoutSeconds))
    return undefined;
  return { pod: coordinator, cause: hung(coordinator, hangTimeoutSeconds) };
}

function settle(run: Draft, { attempt, coordinator, learners }: Core, { pod, cause }: Crash): void {
  const stranded = [coordinator, ...learners].find((member) => member?.nodeLost);
  if (stranded) {
    run.status.node = undefined;
    return interrupt(run, attempt, nodeLost(stranded));
  }
  if (attempt.runningSince && pod.role === 'learner' && [0, SIGTERM_CODE].includes(pod.exit?.code ?? -1)) {
    return interrupt(run, attempt, { reason: 'Interrupted', message: `Pod ${pod.name} was told to end.` });
  }
  run.endAttempt();
  run.status.retryTime = countCrash(run, attempt, pod, cause);
}
