import { cpSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { drawFrom } from '../../src/system/seed.ts';
import { SHORT_COLD_START, TestRun } from '../support/run.ts';

const IN_STAGE_I = ['rollout', 'coordinator', 'learner', 'reward', 'launcher'];
const IN_STAGE_II = ['redis', 'judge', 'learner', 'launcher', 'reward', 'rollout', 'coordinator'];

/** Kills in each stage. PSO_KILLS=16 goes through every role more than twice. */
const KILLS = Number(process.env.PSO_KILLS ?? 4);
const STEPS_PER_KILL = 6;
const STEPS = (KILLS + 2) * STEPS_PER_KILL;
const TIMEOUT = 200_000 + KILLS * 60_000;

const stage = {
  dataset: { source: 'demo://shapes', limit: 14 },
  steps: STEPS,
  batchSize: 4,
  learningRate: 2e-4,
  maxNewTokens: 16,
};
const spec = {
  model: { source: 'demo://tiny-vl', freezeVision: false },
  deterministic: true,
  coldStart: { ...SHORT_COLD_START, dataset: { source: 'demo://shapes', limit: 200 } },
  stageI: { ...stage, rewards: { tag: 0.5 }, dropTag: { formatRate: 0.5, steps: 4 } },
  stageII: stage,
  checkpoint: { everySteps: 4 },
  backoffLimit: 100,
};

const reached = (run, phase) => run.lines('metrics.jsonl').findLast((record) => record.phase === phase)?.step ?? 0;
const untimed = (run) =>
  run
    .lines('metrics.jsonl')
    .map((record) => ({ ...record, seconds: 0, engineSeconds: 0, peakMemoryBytes: 0, weightBytes: 0 }));

describe.runIf(process.platform === 'linux')('a deterministic run', () => {
  const calm = new TestRun(spec);
  beforeAll(() => calm.finish(), TIMEOUT);

  /** A run that has the calm one's work up to and including `stages`. */
  function after(...stages) {
    const run = new TestRun(spec);
    for (const name of ['run.json', 'inputs', 'metrics.jsonl', ...stages])
      cpSync(join(calm.output, name), join(run.output, name), { recursive: true });
    return run;
  }

  function expectSameAsCalm(run) {
    expect(untimed(run)).toEqual(untimed(calm));
    expect(run.lines('stage-ii/memory.jsonl')).toEqual(calm.lines('stage-ii/memory.jsonl'));
    expect(run.digest('model/model.safetensors')).toBe(calm.digest('model/model.safetensors'));
  }

  test('trains, remembers and replays, so that there is something to lose', () => {
    const steps = calm.lines('metrics.jsonl').filter(({ phase }) => phase === 'StageII');
    expect(steps.map(({ step }) => step)).toEqual(Array.from({ length: STEPS }, (_, at) => at + 1));
    expect(steps.filter(({ pairs, memoryHitRate }) => pairs > 0 && memoryHitRate > 0).length).toBeGreaterThan(
      STEPS / 2,
    );
    const weights = ['cold-start', 'stage-i', 'stage-ii'].map((name) => calm.digest(`${name}/model/model.safetensors`));
    expect(new Set(weights).size).toBe(3);
    expect(readdirSync(join(calm.output, 'stage-i/checkpoints'))).toEqual([`step-${STEPS}`]);
  });

  test('ends identical when each role is killed at a seeded moment of each stage', { timeout: TIMEOUT }, async () => {
    const run = after('cold-start');
    const draw = drawFrom(process.env.PSO_KILL_SEED ?? 0);
    void run.start();
    await run.until(() => reached(run, 'StageI') < STEPS && run.processes().rollout);
    for (const [phase, victims] of [
      ['StageI', IN_STAGE_I],
      ['StageII', IN_STAGE_II],
    ]) {
      for (let kill = 0; kill < KILLS; kill++) {
        const step = Math.max(kill * STEPS_PER_KILL + 1 + draw(3), (reached(run, phase) % STEPS) + 2);
        await run.until(() => reached(run, phase) >= step && reached(run, phase) < STEPS);
        await sleep(draw(60));
        const victim = victims[kill % victims.length];
        process.kill(victim === 'launcher' ? run.process.pid : run.processes()[victim], 'SIGKILL');
        if (victim !== 'launcher') continue;
        await expect.poll(() => run.processes(), { timeout: 10_000 }).toEqual({});
        void run.start();
      }
    }
    const { exitCode, stderr } = await run.process;
    expect(exitCode, stderr).toBe(0);
    expectSameAsCalm(run);
  });

  test(
    'ends identical after a hung sampler, a hang-up, Ctrl-C, a torn checkpoint and a change of replicas',
    { timeout: TIMEOUT },
    async () => {
      const run = after('cold-start', 'stage-i');
      void run.start({ hangTimeoutSeconds: 8 });
      await run.until(() => reached(run, 'StageII') === 2);
      process.kill(run.processes().rollout, 'SIGSTOP');
      // As under nohup.
      run.process.kill('SIGHUP');
      await run.until(() => reached(run, 'StageII') >= 10);
      // Ctrl-C ends a `tee` too.
      run.process.stderr.destroy();
      run.process.kill('SIGINT');
      expect((await run.process).exitCode).toBe(130);
      expect(run.processes()).toEqual({});

      const saved = join(run.output, `stage-ii/checkpoints/step-${reached(run, 'StageII')}`);
      truncateSync(
        join(
          saved,
          readdirSync(saved).find((name) => name !== 'checkpoint.json'),
        ),
        10,
      );
      const { exitCode, stderr } = await run.start({ rollout: { replicas: 0 } });
      expect([exitCode, stderr]).toEqual([0, expect.stringContaining(`${saved} is incomplete`)]);
      expectSameAsCalm(run);
    },
  );
});
