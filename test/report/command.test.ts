import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../src/system/package.ts';
import { scratch } from '../support/scratch.ts';
import { writeRun } from './output-folder.ts';

// With no kubectl to be found, a run's name can never reach a cluster.
const env = { PATH: '' };

const folder = scratch();
const report = (...args: string[]) =>
  execa(process.execPath, [packagePath('src/cli/main.ts'), 'report', ...args], { cwd: folder, reject: false, env });

beforeAll(async () => {
  await writeRun(join(folder, 'a/run'), { text: 'geometry' });
  await writeRun(join(folder, 'b/run'), { text: 'charts\u001b[2J', right: 75 });
});

test("one run's page goes into its folder, and its table to standard output", async () => {
  const { stdout, stderr } = await report('a/run');
  expect(stdout).toMatch(
    /geometry: 100 questions.*Greedy.*pass@1.*pass@8.*Majority.*Gap.*Input +│ 40\.0 \(30\.9–49\.8\)/s,
  );
  expect(stderr).toBe('Warning (RowsSkipped): geometry\nWrote a/run/report.html');
  expect(existsSync(join(folder, 'a/run/report.html'))).toBe(true);
});

test('several runs share one table, with a column for each dataset and no control characters', async () => {
  const { stdout } = await report('a/run', 'b/run');
  expect(stdout).toMatch(/Run +│ Model +│ +geometry │ +charts\\x1b\[2J/);
  expect(stdout).toMatch(/a\/run │ StageII │ 60\.0 \S+ │ +│/);
  expect(stdout).toMatch(/b\/run │ StageII │ +│ 75\.0/);
  expect(existsSync(join(folder, 'comparison.html'))).toBe(true);
});

test.each([
  [['./a'], "./a is not a run's output"],
  [['a/run', '-o', 'a/run/summary.json'], '--output must name an .html file'],
  [['a/run', '-o', 'a/run/run.json/page.html'], 'Cannot write a/run/run.json/page.html'],
])('pso report %j ends in one clear line', async (args, message) => {
  const { exitCode, stderr } = await report(...args);
  expect([exitCode, stderr.split('\n')]).toEqual([1, [expect.stringContaining(message)]]);
});

test("a picture outside the run's folder is never put into its page", async () => {
  const layout = await writeRun(join(folder, 'c'));
  const examples = await readFile(layout.path('examples.jsonl'), 'utf8');
  await writeFile(layout.path('examples.jsonl'), examples.replaceAll('inputs/pack', '../a/run/inputs/pack'));
  await report('./c');
  const page = await readFile(layout.path('report.html'), 'utf8');
  expect([page.includes('data:image/webp'), page.includes('not in this folder')]).toEqual([false, true]);
});
