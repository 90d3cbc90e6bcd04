import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { status as statusSchema } from '../../src/api/status.ts';
import { duration } from '../../src/system/duration.ts';
import { crashed, outcome, Scene } from './support/scene.ts';

const LOST = { result: 'Crashed', reason: 'LearnerLost', message: 'The learner was lost.' };
const PREEMPTED = { disruption: { reason: 'PreemptionByScheduler', message: 'preempting for a higher priority pod' } };
const OFF_NODE = { ready: false, nodeLost: true };
const sidecar = (container, reason) => ({ sidecarExit: { ...crashed(container, 137).exit, reason } });

describe('what ends an attempt, and whether it spends backoffLimit', () => {
  test.each([
    ['a learner that crashes', { 'learner-0': crashed('learner', 1) }, 1, 'Crashed'],
    ['a coordinator that dies without a word', { coordinator: crashed('coordinator', 134) }, 1, 'Crashed'],
    ['a crash that the coordinator reports', { coordinator: outcome({ ...LOST, reason: 'DiskFull' }) }, 1, 'DiskFull'],
    [
      'a Redis that outgrew its memory',
      { coordinator: { ...outcome({ ...LOST, reason: 'Internal' }), ...sidecar('redis', 'OOMKilled') } },
      1,
      'OutOfMemory',
    ],
    [
      'the learner whose memory ran out, not the rank that followed it',
      { 'learner-0': crashed('learner', 1), 'learner-1': crashed('learner', 137, 'OOMKilled') },
      1,
      'OutOfMemory',
    ],
    [
      'a learner that outgrew its disk limit',
      {
        'learner-0': {
          ...crashed('learner', 137),
          disruption: { reason: 'Evicted', message: 'Usage of EmptyDir volume "tmp" exceeds the limit "1Gi".' },
        },
      },
      1,
      'DiskFull',
    ],
    [
      'a preempted learner, though its peer crashed',
      { 'learner-0': crashed('learner', 1), 'learner-1': { ...crashed('learner', 137), ...PREEMPTED } },
      0,
      'Preempted',
    ],
    ['a lost learner that was preempted', { coordinator: outcome(LOST), 'learner-0': PREEMPTED }, 0, 'Preempted'],
    ['a lost learner whose node went silent', { coordinator: outcome(LOST), 'learner-0': OFF_NODE }, 0, 'NodeLost'],
    [
      'a hung learner whose node went silent',
      { coordinator: outcome({ ...LOST, reason: 'LearnerHung' }), 'learner-0': OFF_NODE },
      0,
      'NodeLost',
    ],
    ['a learner whose node restarted', { 'learner-0': crashed('learner', 255, 'Unknown') }, 0, 'NodeLost'],
    ['a learner that was sent SIGTERM', { 'learner-0': crashed('learner', 0) }, 0, 'Interrupted'],
    ['a learner that is gone', { 'learner-1': undefined }, 0, 'PodDeleted'],
    [
      'an evicted coordinator',
      { coordinator: { disruption: { reason: 'Evicted', message: 'The node was low on memory.' } } },
      0,
      'Evicted',
    ],
    [
      'a coordinator that saved and left',
      { coordinator: outcome({ ...LOST, result: 'Interrupted', reason: 'Stopped' }) },
      0,
      'Stopped',
    ],
  ])('%s', (_, changes, failures, reason) => {
    const scene = new Scene({ learner: { replicas: 2 } }).running('StageII');
    for (const [seat, change] of Object.entries(changes)) scene.change(seat, change);
    const { status, events } = scene.step();
    expect(status.attempt).toBeUndefined();
    expect(status.phases.at(-1).failures).toBe(failures);
    expect(events.map((event) => event.reason)).toEqual([reason]);
  });

  test('a lost learner whose pod looks well counts only once its node has had time to be missed', () => {
    const scene = new Scene().running('StageII').change('coordinator', outcome(LOST, Scene.START));
    expect(scene.step(60).status).toMatchObject({ obstacle: { reason: 'LearnerLost' }, attempt: { number: 1 } });
    expect(scene.step(11).status.phases.at(-1).failures).toBe(1);
  });

  test('a coordinator that is silent for hangTimeoutSeconds counts as hung', () => {
    const scene = new Scene({ hangTimeoutSeconds: 100 }).running('StageII');
    scene.hear({ silence: { since: scene.time(), error: 'timeout' } });
    expect(scene.step(99).status.attempt).toBeDefined();
    expect(scene.step(1).status.lastFailure).toMatchObject({ reason: 'Hung', pod: 'run-stage-ii-1-coordinator' });
  });

  test('a pod that the cache lacks is not taken to be gone until the API server agrees', () => {
    expect(new Scene().running('StageII').change('learner-0', undefined).step().needs).toContain('pods');
  });

  test("a phase's last step is shown under its own name before the run moves on", () => {
    const progress = { activity: 'Training', step: 9, totalSteps: 9, rewardHistory: [], notices: [] };
    const done = outcome({ result: 'Succeeded', reason: 'PhaseDone', message: '', progress });
    const scene = new Scene().running('StageII').change('coordinator', done);
    expect(scene.step().status).toMatchObject({ phase: 'StageII', progress: { steps: '9/9' } });
    expect(scene.step().status.phase).toBe('Succeeded');
  });

  test('the warnings that a phase ends with stay in its record', () => {
    const notices = [{ reason: 'NoPairs', message: 'No group makes a pair.' }];
    const progress = { activity: 'Training', step: 0, totalSteps: 9, rewardHistory: [], notices };
    const done = outcome({ result: 'Succeeded', reason: 'PhaseDone', message: '', progress });
    const { status } = new Scene().running('StageII').change('coordinator', done).step();
    expect([status.phase, status.phases.at(-1).notices, status.notices]).toEqual(['Succeeded', notices, undefined]);
  });

  test('a phase that succeeded stays so, though its pods were preempted just after', () => {
    const done = outcome({ result: 'Succeeded', reason: 'PhaseDone', message: '' });
    const scene = new Scene().running('StageII').change('coordinator', { ...done, ...PREEMPTED });
    expect(scene.step().status.phase).toBe('Succeeded');
  });
});

describe('a rollout or reward pod is replaced alone', () => {
  test.each([
    ['when preempted', 'rollout-0', PREEMPTED, 0],
    ['when its node is lost', 'rollout-0', OFF_NODE, 0],
    ['when it crashes', 'rollout-0', crashed('rollout', 1), 1],
    ['when its judge crashes', 'reward-0', sidecar('judge', 'Error'), 1],
  ])('%s', (_, seat, change, failures) => {
    const scene = new Scene().running('StageII').change(seat, change);
    const { status, sync } = scene.step();
    expect(status.phases.at(-1)).toMatchObject({ attempts: 1, failures });
    expect(sync.request.workers).toHaveLength(2);
    scene.step(5);
    expect(scene.names()).toContain(`run-stage-ii-1-${seat}-r1`);
  });

  test('when the coordinator says that it hangs', () => {
    const scene = new Scene().running('StageII');
    const { name } = scene.step().sync.request.workers.find(({ role }) => role === 'rollout');
    scene.hear({ reply: { hung: [name] } });
    expect(scene.step().status.lastFailure).toMatchObject({ reason: 'Hung', pod: 'run-stage-ii-1-rollout-0' });
    expect(scene.step(5).status.phases.at(-1).failures).toBe(1);
  });

  test('but when no sampler can be had for gangTimeoutSeconds, the learner saves and gives its GPUs back', () => {
    const scene = new Scene().running('StageII').change('rollout-0', PREEMPTED);
    scene.step();
    scene.change('rollout-0-r1', { unschedulable: 'Insufficient nvidia.com/gpu' }).step(5);
    expect(scene.step(299).sync.request.stop).toBe(false);
    expect(scene.step(1).sync.request.stop).toBe(true);
  });
});

test('crashes wait 5 seconds, then twice as long each time up to 5 minutes, until backoffLimit is spent', () => {
  const scene = new Scene({ backoffLimit: 7 }).running('StageII');
  const pauses = [];
  while (scene.change('learner-0', crashed('learner', 1)).step().status.phase !== 'Failed') {
    pauses.push((Date.parse(scene.status.retryTime) - scene.now) / 1000);
    expect(scene.step(pauses.at(-1) - 1).status).toMatchObject({
      retryTime: scene.time(1),
      obstacle: { reason: 'Crashed' },
    });
    scene.change('coordinator', outcome(LOST)).step(1);
    scene.running('StageII');
  }
  expect(pauses).toEqual([5, 10, 20, 40, 80, 160, 300]);
});

describe('an edit of a running attempt', () => {
  test.each([
    ['more samplers', { rollout: { replicas: 3 } }, false],
    ['a larger learner, which waits for the next attempt', { learner: { replicas: 2 } }, false],
    ['a longer time to live', { ttlSecondsAfterFinished: 60 }, false],
    ['no samplers', { rollout: { replicas: 0 } }, true],
    ['suspend', { suspend: true }, true],
  ])('to %s', (_, edit, stops) => {
    const { sync, actions } = new Scene().running('StageII').edit(edit).step();
    expect(sync.request.stop).toBe(stops);
    expect(actions.filter(({ type }) => type === 'DeletePods')).toEqual([]);
  });
});

test('past its active deadline the coordinator is deleted first, with time to save, and then the rest', () => {
  const scene = new Scene({ activeDeadlineSeconds: 100 }).running('StageII');
  expect(scene.step().wakeAt).toBe(Scene.START + 100_000);
  const { status, actions } = scene.step(100);
  expect(status).toMatchObject({ phase: 'Failed', obstacle: { reason: 'DeadlineExceeded' } });
  expect(actions).toEqual([{ type: 'DeletePods', pods: [expect.objectContaining({ role: 'coordinator' })] }]);
  expect(scene.step().actions).toMatchObject([{ pods: { length: 3 }, graceSeconds: 2 }]);
  expect(scene.edit({ activeDeadlineSeconds: 200 }).step(500).status.attempt.number).toBe(2);
});

test('after a crash the coordinator gets a moment to end by itself, and is then kept beside the pod that failed', () => {
  const scene = new Scene({ backoffLimit: 0 }).running('StageII').change('learner-0', crashed('learner', 1));
  expect(scene.step().actions).toEqual([]);
  scene.change('coordinator', outcome(LOST)).step(1);
  expect(scene.names()).toEqual(['run-stage-ii-1-coordinator', 'run-stage-ii-1-learner-0']);
});

test('the start deadline counts from admission by Kueue, and then names the pod that did not start', () => {
  const scene = new Scene({ startDeadlineSeconds: 10 });
  scene.step();
  expect(scene.change('learner-0', { gated: true }).step(1000).status.obstacle.reason).toBe('Queued');
  scene.change('learner-0', { gated: false, waiting: { reason: 'ErrImagePull', message: '', image: 'typo' } }).step();
  expect(scene.step(10).status.obstacle.message).toMatch(/did not start .*learner-0 cannot pull typo/);
  expect(scene.pods).toEqual([]);
});

test('pods that wait in a queue are made again when the run names another', () => {
  const scene = new Scene();
  scene.training.metadata.labels = { 'kueue.x-k8s.io/queue-name': 'typo' };
  scene.step();
  for (const pod of scene.pods) Object.assign(pod, { gated: true, queue: 'typo' });
  expect(scene.step().actions).toEqual([]);
  scene.training.metadata.labels = { 'kueue.x-k8s.io/queue-name': 'research' };
  expect(scene.step().actions).toMatchObject([{ type: 'DeletePods', pods: { length: 2 } }]);
  expect(scene.step().actions).toMatchObject([{ type: 'CreatePods' }]);
});

test('time spent suspended counts toward no deadline', () => {
  const scene = new Scene({ suspend: true, activeDeadlineSeconds: 10, startDeadlineSeconds: 10 });
  scene.step();
  expect(scene.step(1000).status.phase).toBe('Suspended');
  expect(scene.edit({ suspend: false }).step().status.phase).toBe('Preparing');
});

test('a new attempt waits for the pods of the last to end, but not for one that is stuck', () => {
  const scene = new Scene().running('StageII');
  scene.change('coordinator', { deletion: { deadline: scene.time(120), graceSeconds: 120 } }).step();
  expect(scene.step(120).status.attempt).toBeUndefined();
  scene.step(5);
  expect(scene.step().status.attempt.number).toBe(2);
});

test("a deleted run's pods are waited for, and never deleted or mistaken for this run's", () => {
  const earlier = new Scene().running('Preparing');
  const scene = new Scene();
  scene.pods = earlier.pods.map((pod) => ({ ...pod, owner: 'another' }));
  expect(scene.step().status.obstacle.reason).toBe('EarlierRun');
  for (const pod of scene.pods) pod.ended = true;
  expect(scene.step().status.attempt.number).toBe(2);
  expect(scene.pods).toHaveLength(4);
});

test('a claim grows before any pod is asked for, which a quota might refuse', () => {
  const { actions } = new Scene({ storage: { size: '2Gi' } }).step();
  expect(actions.map(({ type }) => type)).toEqual(['GrowClaim', 'CreatePods']);
});

test('a run whose claim was replaced starts again from Preparing', () => {
  const scene = new Scene().running('StageII').change('learner-0', undefined);
  scene.step();
  scene.claim.uid = 'another';
  expect(scene.step().events).toMatchObject([{ reason: 'ClaimReplaced' }]);
  expect(scene.step().status.attempt).toMatchObject({ phase: 'Preparing', number: 2 });
});

test('after any run of disruptions and edits it settles, spends nothing, and has just the pods of one attempt', async () => {
  const seat = fc.constantFrom('coordinator', 'learner-0', 'rollout-0', 'reward-0');
  const move = fc.oneof(
    fc.tuple(seat, fc.constantFrom(PREEMPTED, undefined)).map(
      ([which, change]) =>
        (scene) =>
          scene.change(which, change),
    ),
    fc
      .record({ suspend: fc.boolean(), rollout: fc.record({ replicas: fc.nat(3) }) })
      .map((edit) => (scene) => scene.edit(edit)),
    fc.nat(400).map((seconds) => (scene) => scene.step(seconds)),
    fc.constant((scene) => scene.obey()),
  );
  const settles = fc.property(fc.array(move, { maxLength: 20 }), (moves) => {
    const scene = new Scene({ backoffLimit: 0 }).running('StageII');
    for (const make of moves) make(scene);
    scene.edit({ suspend: false });
    for (let round = 0; round < 8; round++) scene.obey().step(60);
    const before = scene.status;
    expect(scene.step()).toMatchObject({ actions: [], events: [] });
    expect(scene.status).toEqual(before);
    expect(statusSchema.parse(before).attempt.runningSince).toBeDefined();
    const { replicas } = scene.training.spec.rollout;
    expect(scene.pods).toHaveLength(replicas === 0 ? 2 : 3 + replicas);
  });
  await fc.assert(settles, { seed: 1, numRuns: 300 });
});

test.each([
  [1, '1s'],
  [60, '1m'],
  [725, '12m5s'],
  [3605, '1h'],
  [187_200, '2d4h'],
])('%d seconds are shown as %s', (seconds, shown) => {
  expect(duration(seconds)).toBe(shown);
});
