import type { Stage } from '../api/phase.ts';
import type { Problem } from '../data/problem.ts';
import type { StepRecord } from '../output/records.ts';
import { stageSpec } from '../plan/phases.ts';
import { openTensorBoard } from '../report/tensorboard.ts';
import { learningWarnings, SYMPTOM_REASONS, WARNING_STEPS } from '../report/warnings.ts';
import { until } from '../system/abort.ts';
import { log } from '../system/log.ts';
import type { Algorithm } from './algorithm.ts';
import { Learner } from './learner.ts';
import type { Ledger } from './ledger.ts';
import type { Rollout } from './rollout.ts';
import type { Run } from './run.ts';
import type { Schedule } from './schedule.ts';
import type { Validation } from './validation.ts';

export interface Course {
  run: Run;
  stage: Stage;
  ledger: Ledger;
  schedule: Schedule;
  problemsOf(step: number): Problem[];
  /** The samplers, where the algorithm samples from the weights that it is training. */
  online?: Rollout;
  validation?: Validation;
  /** Whether the next step is explored while this one is learned. */
  runsAhead: boolean;
}

/** Runs a stage's remaining steps. */
export async function runSteps<Found>(course: Course, algorithm: Algorithm<Found>): Promise<void> {
  const { run, stage, ledger, schedule } = course;
  const { maxGradNorm } = stageSpec(run.spec, stage);
  const board = await openTensorBoard(run.layout, stage, ledger.history);
  const explore = async (step: number): Promise<{ problems: Problem[]; found: Promise<Found>[] }> => {
    if (course.online) await until(run.stop, course.online.follow(ledger.step));
    const problems = course.problemsOf(step);
    const found = problems.map((problem) => algorithm.explore(problem, step));
    // Failures surface when the step is learned, which may be later.
    void Promise.allSettled(found);
    return { problems, found };
  };

  await run.crew.usage();
  let ahead: Awaited<ReturnType<typeof explore>> | undefined;
  for (let step = ledger.step + 1; step <= schedule.steps; step++) {
    run.tracker.set({ activity: 'Training' });
    const start = performance.now();
    const { problems, found } = ahead ?? (await explore(step));
    const validates = course.validation?.isDue(step);
    ahead = undefined;
    if (course.runsAhead && step < schedule.steps && !validates) {
      await until(run.stop, Promise.all(found));
      ahead = await explore(step + 1);
    }
    const learningRate = schedule.learningRate(step);
    const learner = new Learner(run, { version: step, learningRate, maxGradNorm });
    const lesson = await algorithm.learn(found, learner, ledger.history);
    const record: StepRecord = {
      phase: stage,
      step,
      epoch: schedule.epoch(step),
      ...lesson.figures,
      learningRate,
      seconds: (performance.now() - start) / 1000,
      ...(await run.crew.usage()),
      weightBytes: run.crew.samplers.takenBytes,
      validation: validates ? await course.validation?.measure(step) : undefined,
      problems: problems.map(({ id }) => id),
    };
    await ledger.record(record, lesson);
    await board.append(record);
    await afterStep(course, record);
  }
}

async function afterStep(
  { run, ledger, schedule }: Course,
  { step, loss, reward, accuracy }: StepRecord,
): Promise<void> {
  log.info({ step, of: schedule.steps, loss, reward, accuracy }, 'step');
  run.tracker.stepped(ledger.history);
  // The status keeps a stage's last warnings, which should not be those that it grew out of.
  if (step === schedule.steps) run.tracker.retract(SYMPTOM_REASONS);
  run.tracker.notify(learningWarnings(ledger.history.slice(-WARNING_STEPS)));
  if (!ledger.saveIsDue) return;
  run.tracker.set({ activity: 'Saving a checkpoint' });
  await ledger.save();
}
