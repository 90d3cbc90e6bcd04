import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { LABEL } from '../../src/api/resource.ts';
import { packagePath } from '../../src/system/package.ts';
import { ClusterRun, eventually, folder, get, kubectl, plugin, tryPlugin } from './support.ts';

const run = new ClusterRun('quickstart');
const seen = {};

beforeAll(async () => {
  await kubectl('apply', '--filename', packagePath('manifests/examples/quickstart.yaml'));
  const table = execa({ reject: false })`kubectl get pso ${run.name} --watch`;
  const watching = tryPlugin('status', run.name, '--watch');
  const following = tryPlugin('logs', run.name, '--follow');

  await run.until(({ phase, progress }) => phase === 'StageII' && progress?.step > 0);
  [seen.pods, seen.status, seen.rewardLogs] = await Promise.all([
    run.pods(),
    plugin('status', run.name),
    plugin('logs', run.name, '--role', 'reward'),
  ]);
  await run.until(({ phase }) => phase === 'Succeeded');
  seen.wait = await kubectl('wait', '--for=condition=Complete', `pso/${run.name}`);
  [seen.watch, seen.follow] = await Promise.all([watching, following]);
  table.kill();
  seen.table = (await table).stdout;
  await run.locate();
});

describe('the quickstart', () => {
  test('goes through every phase with a moving step count, and completes', () => {
    const rows = seen.table.split('\n').map((line) => line.split(/ +/));
    expect(rows[0].join(' ')).toMatch(/^NAME PHASE STEP.* REWARD ACCURACY .*AGE/);
    const phases = new Set(rows.map((row) => row[1]));
    const expected = ['Preparing', 'ColdStart', 'StageI', 'StageII', 'Evaluating', 'Succeeded'];
    expect([...phases].filter((phase) => expected.includes(phase))).toEqual(expected);
    const steps = (phase) =>
      new Set(rows.filter((row) => row[1] === phase && /^[1-9]\d*\//.test(row[2])).map((row) => row[2]));
    // Stage I takes about a second. The recovery test, which can hold a run, sees its count move.
    expect(steps('StageI')).toContain('15/15');
    expect(steps('StageII').size).toBeGreaterThan(1);
    expect(seen.wait).toContain('condition met');
  });

  test('gives each role its own pod, with Redis beside the coordinator', () => {
    const pods = seen.pods.filter(({ metadata }) => metadata.labels[LABEL.phase] === 'StageII');
    const sidecars = (pod) => (pod.spec.initContainers ?? []).map(({ name }) => name);
    expect(Object.fromEntries(pods.map((pod) => [pod.metadata.labels[LABEL.role], sidecars(pod)]))).toEqual({
      coordinator: ['redis'],
      rollout: [],
      reward: ['judge'],
      learner: [],
    });
    expect(new Set(pods.map(({ status }) => status.podIP)).size).toBe(4);
  });

  test('writes mistakes to the memory, and replays them from the second epoch', () => {
    const steps = run.lines('metrics.jsonl').filter(({ phase }) => phase === 'StageII');
    expect(run.lines('stage-ii/memory.jsonl').length).toBeGreaterThan(0);
    expect(steps.filter(({ epoch, memoryHitRate }) => epoch === 1 && memoryHitRate > 0)).toEqual([]);
    expect(steps.some(({ epoch, memoryHitRate }) => epoch > 1 && memoryHitRate > 0)).toBe(true);
  });

  test('learns', () => {
    const { evaluations } = JSON.parse(readFileSync(join(run.output, 'summary.json'), 'utf8'));
    const passAt1 = Object.fromEntries(evaluations.map(({ model, passAt }) => [model, passAt[1]]));
    expect(passAt1.StageII).toBeGreaterThan(passAt1.ColdStart + 0.1);
  });

  test('frees its pods', async () => {
    await expect.poll(() => run.pods(), { timeout: 60_000, interval: 500 }).toEqual([]);
  });
});

describe('while it runs', () => {
  test('`status` shows phases, progress, a sparkline and pods', () => {
    expect(seen.status.stdout).toMatch(/^quickstart in namespace default: StageII/);
    expect(seen.status.stdout).toMatch(/^StageI +Done .*% +\d\.\d\d [▁-█]+$/m);
    expect(seen.status.stdout).toMatch(/^StageII +Running +\d+\/\d+ /m);
    expect(seen.status.stdout).toMatch(/^quickstart\S*learner\S* +Running +test-node$/m);
  });

  test('`status --watch` shows each change, and ends with the run', () => {
    expect(seen.watch.exitCode).toBe(0);
    expect(seen.watch.stdout.split('default: Succeeded').at(-1)).not.toContain('Warning');
    expect(seen.watch.stdout).toMatch(
      /default: ColdStart.*default: StageII.*default: Succeeded.*Next: kubectl pso download/s,
    );
  });

  test("`logs --role` shows that role's containers alone", () => {
    const { stdout, stderr } = seen.rewardLogs;
    expect(new Set(`${stdout}\n${stderr}`.match(/(?<=^\[)[-\w]+/gm))).toEqual(
      new Set([expect.stringContaining('reward')]),
    );
  });

  test('`logs --follow` goes from phase to phase, and ends with the run', () => {
    expect(seen.follow.exitCode).toBe(0);
    expect(new Set(seen.follow.stdout.match(/^\[\S+\/coordinator\]/gm)).size).toBeGreaterThanOrEqual(3);
  });
});

describe.concurrent('after its pods are gone', () => {
  test('`download` brings the model, byte for byte, and overwrites nothing', async () => {
    expect(await plugin('download', run.name)).toMatchObject({ exitCode: 0, stdout: 'quickstart-model' });
    const files = (path) => readdirSync(path).map((name) => [name, readFileSync(join(path, name)).toString('base64')]);
    expect(files(join(folder, 'quickstart-model'))).toEqual(files(join(run.output, 'model')));
    const modes = readdirSync(join(folder, 'quickstart-model')).map(
      (name) => statSync(join(folder, 'quickstart-model', name)).mode,
    );
    expect(new Set(modes).size).toBe(1);
    expect((await tryPlugin('download', run.name)).stderr).toContain('quickstart-model exists');
  });

  test('`download` of a part that is not there lists what is', async () => {
    const { exitCode, stderr } = await tryPlugin('download', run.name, '--path', 'stage-iii');
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/nothing at pvc:.*stage-iii.*stage-ii\b/s)]);
    expect(existsSync(join(folder, 'quickstart-stage-iii'))).toBe(false);
  });

  test('`report` brings the page with its pictures, and prints the table', async () => {
    expect((await plugin('report', run.name)).stdout).toMatch(/pass@1.*StageII/s);
    expect(readFileSync(join(folder, 'quickstart-report.html'), 'utf8')).toContain('data:image/webp');
  });

  test('`report` compares a run in the cluster with a folder', async () => {
    const { stdout } = await plugin('report', run.name, run.output, '--output', 'both.html');
    expect(stdout.match(/│ StageII /g)).toHaveLength(2);
  });

  test("`memory` shows a problem's mistakes", async () => {
    const { problem, text } = run.lines('stage-ii/memory.jsonl').at(-1);
    const { stdout } = await plugin('memory', run.name, problem, '-o', 'json');
    expect(JSON.parse(stdout).at(-1)).toMatchObject({ problem, text });
    expect((await plugin('memory', run.name, problem)).stdout).toMatch(/^ {2}How many .*\n {2}Answer: \d$/m);
  });

  test('`logs` and `suspend` say that the run has ended', async () => {
    expect((await tryPlugin('logs', run.name)).stderr).toContain('is Succeeded and no coordinator pod is running');
    expect((await tryPlugin('suspend', run.name)).stderr).toContain('has already succeeded');
  });
});

test('the output outlives the resource, and the plugin leaves no pod behind', async () => {
  const { claimName } = await run.status();
  await kubectl('delete', 'pso', run.name);
  await plugin('download', `pvc://${claimName}/quickstart`, 'kept');
  expect((await plugin('status', 'kept')).stdout).toMatch(/^quickstart in folder kept: Succeeded/);
  await eventually('no pods', async () => (await get('pods')).items.length === 0);
});
