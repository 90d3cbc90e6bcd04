import getPort from 'get-port';
import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sharp from 'sharp';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { generated } from '../../scripts/engine-contract.ts';
import { writeTinyVl } from '../../src/demo/tiny-vl.ts';
import type { Prompt, Request } from '../../src/engine/contract.ts';
import { InputError } from '../../src/system/errors.ts';
import { packagePath } from '../../src/system/package.ts';
import { spawnEngine, startEngine, TOKEN } from './process.ts';

const limits = { maxPixels: 1_003_520, trustRemoteCode: false };
const training = { freezeVision: false, reference: true, seed: 0, betas: [0.9, 0.99], weightDecay: 0 };
const step = { divisor: 1, learningRate: 1e-2, maxGradNorm: 1 };

let root: string;
let model: string;
let prompt: Prompt;
let learner: Awaited<ReturnType<typeof startEngine>>;
let sampler: typeof learner;

beforeAll(async () => {
  root = await mkdtemp(join(tmpdir(), 'pso-engine-'));
  model = join(root, 'input');
  await mkdir(model);
  await writeTinyVl(model);
  const size = { width: 84, height: 56 };
  const bytes = await sharp({ create: { ...size, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  const file = join(root, 'picture');
  await writeFile(file, bytes);
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  prompt = { user: [{ image: { file, offset: 0, length: bytes.length, sha256, ...size } }, { text: 'How many' }] };
  [learner, sampler] = await Promise.all([startEngine(), startEngine()]);
  await learner.call('initialize', { model, seed: 0 });
});

afterAll(async () => {
  for (const { child } of [learner, sampler]) child.kill('SIGKILL');
  await rm(root, { recursive: true });
});

function sampling(version: number, changes: Partial<Request<'sample'>> = {}): Request<'sample'> {
  return { prompt, count: 4, temperature: 1, maxNewTokens: 8, seed: 1, version, ...changes };
}

async function loadBoth(extra: Partial<Request<'load'>> = {}) {
  const common = { policy: model, version: 0, deterministic: true, ...limits, ...extra };
  await Promise.all([learner.call('load', { ...common, judge: model, training }), sampler.call('load', common)]);
}

async function teach(version: number, learningRate = step.learningRate) {
  const groups = [{ prompt, completions: [{ text: '<think> red</think>' }] }];
  await learner.call('accumulate', { groups, loss: { kind: 'crossEntropy' } });
  return learner.call('step', { ...step, learningRate, version });
}

test('the Python types are those of the contract', async () => {
  for (const [path, text] of Object.entries(generated())) expect(await readFile(packagePath(path), 'utf8')).toBe(text);
});

test('a model is described and its prompts measured before anything is loaded', async () => {
  expect(await learner.call('describe', { model, ...limits })).toMatchObject({ contextTokens: 8192, imageGrid: 28 });
  expect(await learner.call('measure', { model, ...limits, prompts: [prompt], texts: ['How many'] })).toEqual({
    prompts: [13],
    texts: [2],
  });
});

test('one engine learns, samples, judges, saves and exports', async () => {
  await loadBoth();
  const judging = { prompt, branches: [' red', ' blue'], suffixes: ['Score'], labels: ['0', '1'] };
  const judged = await learner.call('score', judging);
  for (let version = 1; version <= 20; version++) await teach(version);

  const { paths } = await learner.call('sample', sampling(20, { temperature: 0, count: 1 }));
  expect(paths).toMatchObject([{ text: '<think> red</think>', truncated: false }]);
  const { logprobs } = await learner.call('logprobs', { groups: [{ prompt, completions: paths }], temperature: 1 });
  expect(logprobs[0]?.[0]).toEqual(paths[0]?.logprobs.map((value) => expect.closeTo(value, 4) as number));
  expect(await learner.call('score', judging)).toEqual(judged);

  const folder = await mkdtemp(join(root, 'output-'));
  await learner.call('save', { folder });
  await learner.call('export', { folder });
  expect(await readdir(join(folder, 'model'))).toEqual(expect.arrayContaining(['model.safetensors', 'tokenizer.json']));
  await sampler.call('load', { policy: join(folder, 'model'), version: 20, deterministic: true, ...limits });
  expect((await sampler.call('sample', sampling(20, { temperature: 0, count: 1 }))).paths).toEqual(paths);
  expect(Object.keys((await learner.call('status', {})).busySeconds)).toContain('accumulate');
});

test.each([{}, { lora: { rank: 2, alpha: 4 } }])('after a take a sampler equals its learner (%j)', async (extra) => {
  await loadBoth(extra);
  for (const version of [1, 2]) {
    const before = await sampler.call('sample', sampling(version - 1));
    await teach(version);
    await learner.call('publish', {});
    await sampler.call('take', { url: learner.url, version });
    const after = await sampler.call('sample', sampling(version));
    expect(after).toEqual(await learner.call('sample', sampling(version)));
    expect(after).not.toEqual(before);
  }
  await expect(sampler.call('sample', sampling(1))).rejects.toMatchObject({ reason: 'WrongVersion' });
  await expect(sampler.call('take', { url: learner.url, version: 3 })).rejects.toMatchObject({
    reason: 'WrongVersion',
  });
});

test('bad input is an InputError that says what is wrong', async () => {
  const refusal = learner.call('describe', { model: join(root, 'nothing'), ...limits });
  await expect(refusal).rejects.toThrow(InputError);
  await expect(refusal).rejects.toThrow(/nothing is not a model folder/);
});

test('only /healthz answers without the secret', async () => {
  const headers = { 'x-pso-token': `${TOKEN}?` };
  expect((await fetch(`${learner.url}/weights`)).status).toBe(401);
  expect((await fetch(`${learner.url}/exit`, { method: 'POST', headers })).status).toBe(401);
});

test('a call whose client has gone is dropped', async () => {
  await loadBoth();
  const leaving = new AbortController();
  const long = sampling(0, { count: 64, maxNewTokens: 200 });
  const calls: Promise<unknown>[] = Array.from({ length: 200 }, () => sampler.call('sample', long, leaving.signal));
  await Promise.race(calls);
  const first = new AbortController();
  calls.push(sampler.call('load', { version: 0, deterministic: false, ...limits }, first.signal));
  const settled = Promise.allSettled(calls);
  // Connections close in any order, and the unloading would begin if the others were seen to go before it.
  for (const client of [first, leaving]) {
    await sampler.call('status', {});
    client.abort();
    await sampler.call('status', {});
  }
  await settled;
  // The unloading that waited behind the long calls never happens.
  expect((await sampler.call('sample', sampling(0))).paths).toHaveLength(4);
});

test('an engine that was given a GPU and finds none exits with one sentence', async () => {
  const { exitCode, stderr } = await spawnEngine(await getPort(), { PSO_DEVICE: 'cuda', CUDA_VISIBLE_DEVICES: '' });
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/^This role was given GPUs, but PyTorch \S+ finds 0: [^\n]+$/);
});

test('on SIGTERM a sampler exits, and a learner stays to save until it is told to exit', async () => {
  await loadBoth();
  for (const { child } of [learner, sampler]) child.kill('SIGTERM');
  expect((await sampler.child).exitCode).toBe(0);

  expect((await learner.call('status', {})).terminating).toBe(true);
  await learner.call('save', { folder: await mkdtemp(join(root, 'checkpoint-')) });
  await learner.call('exit', {});
  const { exitCode, stdout, stderr } = await learner.child;
  expect({ exitCode, stdout, stderr }).toEqual({ exitCode: 0, stdout: '', stderr: '' });
});
