import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import sharp from 'sharp';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { STATE } from './harness/site.ts';
import { ClusterRun, eventually, folder, get, manifest, plugin, tryPlugin } from './support.ts';

const COLOURS = ['red', 'green', 'blue', 'yellow'];
const DEMO = {
  rollout: { replicas: 0 },
  learner: { gpus: 0 },
  model: { source: 'demo://tiny-vl' },
  dataset: { source: 'demo://shapes', limit: 8 },
  stageI: { maxNewTokens: 8 },
};
const visitors = async () => (await get('pods', '--selector=app.kubernetes.io/managed-by=kubectl-pso')).items;
let volume: string;

beforeAll(async () => {
  mkdirSync(join(folder, 'my shop/pictures'), { recursive: true });
  for (const background of COLOURS) {
    const create = { width: 56, height: 56, channels: 3, background };
    await sharp({ create }).toFile(join(folder, `my shop/pictures/${background}.png`));
  }
  const rows = COLOURS.map((colour, at) => `How many?,${at},pictures/${colour}.png`);
  writeFileSync(join(folder, 'my shop/train.csv'), ['question,answer,image', ...rows].join('\r\n'));
  expect(await plugin('upload', 'my shop', 'pvc://data/shop')).toMatchObject({
    exitCode: 0,
    stdout: 'pvc://data/shop',
  });
  volume = join(STATE, 'volumes', (await get('pvc', 'data')).spec.volumeName);
});

describe.concurrent('training', () => {
  test('a starter file from `init` trains on an uploaded CSV and its pictures', async () => {
    await plugin('init', 'shop', '--model', 'demo://tiny-vl', '--dataset', 'pvc://data/shop');
    const { spec } = parse(readFileSync(join(folder, 'shop.yaml'), 'utf8'));
    const short = { steps: 2, maxNewTokens: 8 };
    const run = await new ClusterRun('shop').apply({
      ...spec,
      coldStart: undefined,
      stageI: short,
      stageII: undefined,
    });
    await run.until(({ phase }) => phase === 'Succeeded');
    await run.locate();
    expect(run.lines('metrics.jsonl').map(({ problems }) => problems.length)).toEqual([4, 4]);
  });

  test('`kubectl apply` names a wrong field', async () => {
    const input = manifest('typo', { ...DEMO, stageI: { setps: 3 } });
    const { exitCode, stderr } = await execa({ input, reject: false })`kubectl apply --filename -`;
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^[^\n]*unknown field "spec.stageI.setps"$/)]);
  });

  test.each(['dataset', 'model'])(
    'a missing %s fails the run at once, in one sentence that names it',
    async (field) => {
      const run = await new ClusterRun(`no-${field}`).apply({ ...DEMO, [field]: { source: 'pvc://data/shpo' } });
      const { obstacle, phases } = await run.until(({ phase }) => phase === 'Failed');
      expect(obstacle.message).toMatch(new RegExp(`^[^\\n]*spec\\.${field}[^\\n]*pvc://data/shpo[^\\n]*$`));
      expect(phases).toMatchObject([{ name: 'Preparing', attempts: 1 }]);
      expect(await tryPlugin('status', run.name, '--watch')).toMatchObject({
        exitCode: 1,
        stdout: expect.stringContaining(obstacle.message),
      });
    },
  );
});

test('a failed run goes on once its spec, and then its data, is mended as the status says', async () => {
  const spec = (source) => ({
    ...DEMO,
    dataset: { source },
    stageI: { steps: 1, maxNewTokens: 8 },
    evaluation: { datasets: [{ source, split: 'train' }], samples: 1, maxNewTokens: 8 },
  });
  const run = await new ClusterRun('mended').apply(spec('./my shop'));
  const failure = (text) => eventually(text, async () => (await run.status())?.obstacle?.message.includes(text));
  await failure('copy it with `kubectl pso upload`');
  await run.apply(spec('pvc://data/later'));
  await failure('pvc://data/later does not exist');
  expect((await plugin('status', 'mended')).stdout).toMatch(/kubectl apply -f FILE.*\n +kubectl pso resume mended/);

  await plugin('upload', 'my shop', 'pvc://data/later');
  expect((await plugin('resume', 'mended')).stdout).toBe('mended resumed');
  await eventually('success', async () => (await run.status()).phase === 'Succeeded');
  expect((await plugin('status', 'mended')).stdout).toMatch(/^Preparing +Done +2 .*^Warning \(EvaluationOverlap\)/ms);
  expect((await plugin('report', 'mended')).stderr).toMatch(/^Warning \(EvaluationOverlap\).*\nWrote mended-report/);
});

describe.concurrent('copying', () => {
  test('a file with an awkward name, reached by a link, comes back unchanged', async () => {
    const [name, content] = ["@-it's $(large).bin", randomBytes(60_000_000)];
    writeFileSync(join(folder, 'blob'), content);
    symlinkSync('blob', join(folder, name));
    const { stdout: address } = await plugin('upload', name, 'pvc://data/files/');
    expect(address).toBe(`pvc://data/files/${name}`);
    await plugin('download', address, 'back.bin');
    expect(readFileSync(join(folder, 'back.bin')).equals(content)).toBe(true);
  });

  test('`upload` replaces what is there only with --force', async () => {
    writeFileSync(join(folder, 'notes'), 'new');
    writeFileSync(join(volume, 'notes'), 'old');
    expect((await tryPlugin('upload', 'notes', 'pvc://data')).stderr).toContain('pvc://data/notes exists');
    expect(readFileSync(join(volume, 'notes'), 'utf8')).toBe('old');
    await plugin('upload', 'notes', 'pvc://data', '--force');
    expect(readFileSync(join(volume, 'notes'), 'utf8')).toBe('new');
  });

  test('a copy that fails at either end names the cause, and leaves nothing', async () => {
    mkdirSync(join(volume, 'locked/secret'), { recursive: true });
    writeFileSync(join(volume, 'locked/secret/file'), 'x', { mode: 0 });
    const down = await tryPlugin('download', 'pvc://data/locked', 'locked');
    expect([down.exitCode, down.stderr]).toEqual([1, expect.stringContaining('Permission denied')]);
    expect(readdirSync(folder).filter((name) => name.startsWith('locked'))).toEqual([]);

    const full = join(folder, 'full');
    mkdirSync(full);
    await execa`mount -t tmpfs -o size=4k tmpfs ${full}`;
    const { exitCode, stderr } = await tryPlugin('download', 'pvc://data/shop', 'full/shop');
    const left = readdirSync(full);
    await execa`umount ${full}`;
    expect([exitCode, stderr, left]).toEqual([
      1,
      expect.stringMatching(/^pso: the copy failed: .*(space|Wrote only)/),
      [],
    ]);
  });

  test('an image that cannot be pulled is named', async () => {
    const { exitCode, stderr } = await tryPlugin('download', 'pvc://data/shop', 'never', '--image', 'Not An Image');
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/InvalidImageName.*--image/s)]);
  });
});

test('Ctrl-C during an upload leaves neither a pod nor part of a file', async () => {
  writeFileSync(join(folder, 'huge'), '');
  truncateSync(join(folder, 'huge'), 8 * 2 ** 30);
  const uploading = tryPlugin('upload', 'huge', 'pvc://data');
  const traces = () => readdirSync(volume, { recursive: true }).filter((path) => /huge|visitor/.test(path));
  await eventually('the copy to begin', () => traces().some((path) => path.endsWith('huge')), 20);
  uploading.kill('SIGINT');
  expect((await uploading).stderr).toBe('pso: interrupted.');
  await expect.poll(visitors, { timeout: 60_000, interval: 500 }).toEqual([]);
  expect(traces()).toEqual([]);
});
