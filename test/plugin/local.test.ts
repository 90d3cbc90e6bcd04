import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import * as fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { recipe } from '../../src/api/training.ts';
import { checkManifest } from '../../src/cli/manifest.ts';
import { parseLocation } from '../../src/plugin/location.ts';
import { sparkline } from '../../src/plugin/overview.ts';
import { starter } from '../../src/cli/starter.ts';
import { packagePath } from '../../src/system/package.ts';
import { writeRun } from '../report/output-folder.ts';
import { scratch } from '../support/scratch.ts';

const cwd = scratch();
// With no kubectl to be found, nothing here can reach a cluster.
const pso = (...args: string[]) =>
  execa(process.execPath, [packagePath('src/cli/main.ts'), ...args], { cwd, reject: false, env: { PATH: '' } });
const summarise = (head: object) =>
  writeFileSync(join(cwd, 'out/summary.json'), JSON.stringify({ ...head, evaluations: [] }));

beforeAll(async () => {
  const layout = await writeRun(join(cwd, 'out'), { steps: 40, text: 'geometry' });
  const record = JSON.parse(readFileSync(layout.path('run.json'), 'utf8'));
  record.recipe = recipe.parse({
    ...record.recipe,
    stageI: { steps: 40 },
    stageII: { steps: 90, memory: { capacity: 2 } },
  });
  writeFileSync(layout.path('run.json'), JSON.stringify(record));
  mkdirSync(layout.stage('StageI', 'model'), { recursive: true });
  mkdirSync(layout.stage('StageII'));
  const mistakes = ['a', 'b', 'a', 'a'].map((problem, step) => ({
    problem,
    step,
    text: `path ${step}\u001b[2J`,
    reward: 0.25,
  }));
  writeFileSync(layout.stage('StageII', 'memory.jsonl'), mistakes.map((line) => `${JSON.stringify(line)}\n`).join(''));
});

describe('status of a folder', () => {
  test("shows each phase's steps and reward", async () => {
    summarise({ phase: 'StageII' });
    const { stdout } = await pso('status', 'out');
    expect(stdout).toMatch(/^StageI +Done +40\/40 +40m +52% +0\.52 ▁[▁-█]{28}█$/m);
    expect(stdout).toMatch(/^StageII +Begun +40\/90 /m);
  });

  test('names the phase that failed and why, and ends a watch with an error', async () => {
    summarise({ phase: 'Failed', message: 'The disk is full.' });
    const { stdout, exitCode } = await pso('status', 'out', '--watch', '-o', 'json');
    const { phases, obstacle } = JSON.parse(stdout);
    expect(phases.map(({ state }) => state)).toEqual(['Done', 'Done', 'Failed']);
    expect([exitCode, obstacle.message]).toEqual([1, 'The disk is full.']);
  });
});

describe('memory of a folder', () => {
  test("shows a problem's latest mistakes, as text that cannot drive the terminal", async () => {
    expect((await pso('memory', 'out', 'a')).stdout).toBe(
      'Problem a\n  Step 2, reward 0.25\n    path 2\\x1b[2J\n  Step 3, reward 0.25\n    path 3\\x1b[2J',
    );
  });

  test('says how many problems it left out', async () => {
    const { stdout, stderr } = await pso('memory', 'out', '--limit', '1');
    expect([stdout.match(/^Problem .*/gm), stderr.trim()]).toEqual([
      ['Problem a'],
      '1 of 2 problems with mistakes shown.',
    ]);
  });
});

test('init writes a valid file, and never over another', async () => {
  await pso('init', 'shop', '--dataset', './shop', '--evaluation', './shop');
  expect((await pso('validate', 'shop.yaml')).stdout).toBe('shop is valid: Preparing, StageI, StageII, Evaluating');
  expect((await pso('init', 'shop', '--dataset', 'other')).stderr).toContain('shop.yaml: it exists');
});

test.each([
  [['status', './nowhere'], "./nowhere is not a run's output"],
  [['status', 'out', '-n', 'team'], 'needs kubectl on PATH'],
  [['memory', 'out', 'c'], 'Some that have one: a, b'],
  [['upload', 'nowhere', 'pvc://data'], 'cannot upload nowhere'],
  [['upload', 'out', 'data/out'], 'not of the form pvc://claim/path'],
  [['init', 'My_Run', '--dataset', 'x'], 'metadata.name'],
])('pso %j ends in one clear line', async (args, message) => {
  const { exitCode, stderr } = await pso(...args);
  expect([exitCode, stderr.split('\n')]).toEqual([1, [expect.stringContaining(message)]]);
});

describe('properties', () => {
  const check = (property) => fc.assert(property, { seed: 1, numRuns: 300 });

  test('a starter holds any source exactly as it was given', () => {
    const source = fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom('no', '1e3', 'a\nb: c', '# x', '~'));
    return check(
      fc.property(source, fc.boolean(), (dataset, evaluates) => {
        const text = starter({ name: '123', model: dataset, dataset, evaluation: evaluates ? dataset : undefined });
        const { spec } = checkManifest(parse(text, { version: '1.1' }));
        expect([spec.model.source, spec.dataset?.source]).toEqual([dataset, dataset]);
      }),
    );
  });

  test('an address is refused, or stays inside its claim', () => {
    return check(
      fc.property(fc.array(fc.constantFrom('..', '.', '', 'a', '..b')), (parts) => {
        const address = ['pvc://data', ...parts].join('/');
        const kept = parts.filter((part) => part && part !== '.');
        if (parts.includes('..')) expect(() => parseLocation(address)).toThrow('must not contain');
        else expect(parseLocation(address)).toEqual({ claim: 'data', path: kept.join('/') || '.' });
      }),
    );
  });

  test('a sparkline has one bar for each value, and keeps their order', () => {
    return check(
      fc.property(fc.array(fc.double({ min: -1000, max: 1000, noNaN: true })), (values) => {
        const bars = sparkline(values.toSorted((a, b) => a - b));
        expect(bars).toHaveLength(values.length);
        expect(bars).toBe(bars.split('').toSorted().join(''));
      }),
    );
  });
});
