import { existsSync } from 'node:fs';
import { chmod, glob, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Stage } from '../api/phase.ts';
import type { GrpoSpec, StageIISpec } from '../api/stages.ts';
import { openDataset } from '../data/prepared.ts';
import type { Problem } from '../data/problem.ts';
import type { Request } from '../engine/contract.ts';
import type { ReplayMemory } from '../memory/replay-memory.ts';
import { remembers, stageSpec } from '../plan/phases.ts';
import { until } from '../system/abort.ts';
import { Failure, messageOf } from '../system/errors.ts';
import { seedOf } from '../system/seed.ts';
import { setting } from '../system/serve.ts';
import type { Sampler } from './algorithm.ts';
import { coldStart } from './cold-start.ts';
import { grpo } from './grpo.ts';
import { Ledger } from './ledger.ts';
import { runSteps, type Course } from './loop.ts';
import { loadSettings, startingModel } from './models.ts';
import { offlineDpo, StoredPairs } from './offline-dpo.ts';
import { Prompts } from './prompts.ts';
import { pso } from './pso.ts';
import { placeJudge, Reward } from './reward.ts';
import { Rollout } from './rollout.ts';
import { Interruption, type Run } from './run.ts';
import { Schedule } from './schedule.ts';
import { validationOf } from './validation.ts';

/** These end a step before its first update, and say nothing against the weights, so the steps so far can be saved. */
const SERVICE_FAILURES = new Set(['CustomRewardFailed', 'EndpointUnavailable', 'MemoryLost']);

/** Trains one stage, from its last checkpoint if it has one, and leaves its model. */
export async function trainStage(run: Run, stage: Stage): Promise<void> {
  const { spec, layout, tracker } = run;
  if (existsSync(layout.stage(stage, 'model'))) return;
  const problems = openDataset(resolve(layout.root, run.record.training[stage] ?? ''));
  const schedule = new Schedule(spec, stage, problems.size);
  tracker.set({ activity: 'Loading', totalSteps: schedule.steps });

  const capacity = remembers(spec, stage) && spec.stageII?.memory.capacity;
  using memory = capacity ? await openMemory(capacity) : undefined;
  await using ledger = new Ledger(run, stage);
  await ledger.resume(memory);
  tracker.stepped(ledger.history);
  tracker.set({ checkpointStep: ledger.saved?.step });

  const rollout = await until(run.stop, load(run, stage, ledger));
  const problemsOf = (step: number): Problem[] => schedule.batch(step).map((index) => problems.at(index));
  try {
    await train({ run, stage, ledger, schedule, problemsOf, runsAhead: false }, rollout, memory);
  } catch (error) {
    if (error instanceof Interruption) await saveBefore(error.deadline, ledger, run);
    else if (error instanceof Failure && SERVICE_FAILURES.has(error.reason)) await saveBefore(Infinity, ledger, run);
    throw error;
  }
  tracker.set({ activity: 'Saving the model' });
  await ledger.save(1);
  await exportModel(run, stage);
}

async function openMemory(capacity: number): Promise<ReplayMemory> {
  const { ReplayMemory } = await import('../memory/replay-memory.ts');
  return ReplayMemory.open(setting('PSO_REDIS_SOCKET'), capacity);
}

/** Saves if a save like the last would end in time. With none to go by it is tried, as a torn one does no harm. */
async function saveBefore(deadline: number, ledger: Ledger, { tracker }: Run): Promise<void> {
  const { seconds = 0, step = 0 } = ledger.saved ?? {};
  const fits = performance.now() + seconds * 1000 < deadline;
  const obstacle = fits
    ? await ledger.save().catch(messageOf)
    : `a save takes ${Math.round(seconds)} s, more than spec.terminationGracePeriodSeconds leaves`;
  if (!obstacle || ledger.step === step) return;
  tracker.notify([
    {
      reason: 'NotSaved',
      message: `The phase will resume from step ${step}, as step ${ledger.step} was not saved: ${obstacle}`,
    },
  ]);
}

async function load(run: Run, stage: Stage, ledger: Ledger): Promise<Rollout> {
  const { model, seed } = run.spec;
  const spec = stageSpec(run.spec, stage);
  const lora = model.lora && { rank: model.lora.rank, alpha: model.lora.alpha ?? 2 * model.lora.rank };
  const policy: Request<'load'> = { ...loadSettings(run), policy: startingModel(run, stage), lora };
  const sampler = { ...policy, ...placeJudge(run) };
  const rollout = new Rollout(run, sampler);
  const training = {
    ...run.job.learner,
    freezeVision: model.freezeVision,
    reference: 'klCoefficient' in spec && (isDpo(spec) || spec.klCoefficient > 0),
    seed: seedOf(seed, stage),
    betas: spec.betas,
    weightDecay: spec.weightDecay,
    checkpoint: ledger.saved?.folder,
  };
  await run.crew.learner('load', { ...(rollout.separate ? policy : sampler), version: ledger.step, training });
  return rollout;
}

async function train(course: Course, rollout: Rollout, memory?: ReplayMemory): Promise<void> {
  const { run, stage } = course;
  const spec = stage === 'StageI' ? run.spec.stageI : run.spec.stageII;
  if (stage === 'ColdStart' || !spec) return runSteps(course, coldStart(run.spec, run.record.replyOpening));

  const validated = { ...course, validation: validationOf(run, stage, rollout) };
  const online = { ...validated, online: rollout, runsAhead: spec.maxStaleness > 0 && rollout.separate };
  if (!isDpo(spec)) return runSteps(online, grpo(samplerOf(course, spec, rollout)));
  const sampler = samplerOf(course, spec, rollout);
  if (memory) return runSteps(online, pso({ ...sampler, memory }));

  await using pairs = new StoredPairs();
  await pairs.complete(run, sampler, course.ledger.step > 0 ? [] : firstEpoch(course));
  await runSteps(validated, offlineDpo(sampler, pairs));
}

function isDpo(spec: GrpoSpec | StageIISpec): spec is StageIISpec {
  return 'algorithm' in spec && spec.algorithm !== 'GRPO';
}

function samplerOf<Spec extends GrpoSpec>({ run, stage }: Course, spec: Spec, rollout: Rollout): Sampler<Spec> {
  const { groupSize: count, temperature, maxNewTokens } = spec;
  return {
    spec,
    rollout,
    prompts: new Prompts(run.spec),
    reward: new Reward(run, rollout, spec.customRewards),
    sampling: (problem, step) => ({
      count,
      temperature,
      maxNewTokens,
      seed: seedOf(run.spec.seed, stage, step, problem.id),
    }),
  };
}

function* firstEpoch(course: Course): Iterable<Problem[]> {
  const { schedule } = course;
  for (let step = 1; step <= schedule.steps && schedule.epoch(step) === 1; step++) yield course.problemsOf(step);
}

/** The model goes last: it is what marks the stage as done. */
async function exportModel({ crew, layout, staging, spec }: Run, stage: Stage): Promise<void> {
  const folder = await staging.folder();
  await crew.learner('export', { folder });
  await openWeightsToReaders(folder);
  for (const name of spec.model.lora ? (['adapter', 'model'] as const) : (['model'] as const)) {
    await staging.discard(layout.stage(stage, name));
    await staging.commit(join(folder, name), layout.stage(stage, name));
  }
}

/** safetensors writes files that only their owner can read, unlike the rest of a model. */
async function openWeightsToReaders(folder: string): Promise<void> {
  const { mode } = await stat(folder);
  for await (const file of glob('*/*.safetensors', { cwd: folder })) {
    // A bucket that is mounted as a volume has no modes to change.
    await chmod(join(folder, file), mode & 0o666).catch(() => undefined);
  }
}
