import { renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { findOverlap } from '../../src/data/overlap.ts';
import { pictureBytes } from '../../src/data/pack.ts';
import { pose } from '../../src/data/pose.ts';
import { prepareDataset } from '../../src/data/prepare.ts';
import { FILES, openDataset } from '../../src/data/prepared.ts';
import { summarize } from '../../src/data/report.ts';
import { InputError } from '../../src/system/errors.ts';
import { packagePath } from '../../src/system/package.ts';
import { scratch } from '../support/scratch.ts';
import { blue, canvas, folderWith, optionsFor, red, sha256 } from './fixtures.ts';

const large = await canvas('red', 400, 200).png().toBuffer();
const numbered = (count, more = () => ({})) =>
  Array.from({ length: count }, (_, id) => ({ id, question: `Café ${id}?`, answer: String(id), ...more(id) }));

async function prepare(rows, spec = {}, options = {}) {
  const base = folderWith({ 'a.jsonl': rows, 'r.png': red, 'b.png': blue, 'large.png': large });
  const folder = scratch();
  const report = await prepareDataset(
    { source: 'a.jsonl', ...spec },
    { ...optionsFor(base), field: 'spec.dataset', folder, ...options },
  );
  return { folder, report };
}

test('a prepared folder can be moved, and gives any problem with its picture', async () => {
  const { folder, report } = await prepare(numbered(600, (id) => ({ image: id % 2 ? 'b.png' : 'r.png' })));
  const moved = join(scratch(), 'moved');
  renameSync(folder, moved);
  const problems = openDataset(moved);
  expect(report).toMatchObject({ usable: 600, images: 600, answerKinds: { number: 600 } });
  expect(problems.size).toBe(600);
  for (const index of [599, 0, 257]) {
    const problem = problems.at(index);
    expect(pose(problem)).toEqual([{ image: problem.images[0] }, { text: `Café ${index}?` }]);
    expect(pictureBytes(problem.images[0])).toEqual(index % 2 ? blue : red);
  }
  expect(() => problems.at(600)).toThrow(RangeError);
  expect(statSync(join(moved, FILES.pictures)).size).toBe(red.length + blue.length);
});

test('a few unusable rows are skipped, counted and named', async () => {
  const { report } = await prepare(numbered(40, (id) => (id === 3 ? { answer: '' } : {})));
  expect(summarize(report)).toBe(
    'a.jsonl has 39 usable rows with 0 pictures (plain layout); 1 skipped, first a.jsonl line 4 (id 3) has no answer.',
  );
});

test('past the share it fails with a short message that shows each cause', async () => {
  const rows = numbered(40, (id) =>
    id < 9 ? { image: `${'long/'.repeat(90)}x.png` } : id === 9 ? { answer: '' } : {},
  );
  const error = await prepare(rows).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(
    /^spec.dataset: 10 of 40 rows .* line 1 \(id 0\) lacks its picture .* line 10 \(id 9\) has no answer/,
  );
  expect(error.message.length).toBeLessThan(1000);
  expect((await prepare(rows, { maxUnusableShare: 0.25 })).report.usable).toBe(30);
});

test('a prompt that is too long with its picture expanded is skipped whole, never cut', async () => {
  const tokens = ({ images }) => images.reduce((sum, { width, height }) => sum + (width * height) / 28 ** 2, 0);
  const check = async (problems) =>
    problems.map((problem) => (tokens(problem) > 5 ? `has ${tokens(problem)} tokens` : undefined));
  const rows = numbered(300, (id) => ({
    image: id === 280 ? 'large.png' : 'r.png',
    ...(id === 270 && { answer: '' }),
  }));
  const { report, folder } = await prepare(rows, {}, { check, imageGrid: 28 });
  expect(report.unusable).toMatchObject([{ id: '270' }, { id: '280', cause: 'has 10 tokens' }]);
  expect(openDataset(folder).at(279).id).toBe('281');
});

test('the cold start refuses rows with no reasoning', async () => {
  await expect(prepare(numbered(2), {}, { needs: 'reasoning' })).rejects.toThrow('has no reasoning');
  const { report } = await prepare(
    numbered(2, () => ({ reasoning: 'Because.' })),
    {},
    { needs: 'reasoning' },
  );
  expect(report.withReasoning).toBe(2);
});

test('a training row that is also held out is found, whatever its id, spacing or option order', async () => {
  const row = { question: 'Which shape?', choices: ['circle', 'square'], answer: 'A', image: 'r.png' };
  const training = await prepare([
    { ...row, id: 'same' },
    { ...row, id: 'other picture', image: 'b.png' },
  ]);
  const heldOut = await prepare([
    { ...row, question: '<image>which  shape?', choices: ['square', 'circle'], answer: 'B' },
  ]);
  expect(findOverlap(training.folder, heldOut.folder)).toEqual({ count: 1, ids: ['same'] });
});

describe('the command', () => {
  const cwd = folderWith({
    'quiz.csv':
      "Ref,Text,Key,Options,Scan,Level\nq1,Colour?,red,\"['blue', 'red']\",r.png,1\nq2,Gone?,1,,\x1b[2J.png,2\nq3,Hard?,1,,,3\n",
    'r.png': red,
  });
  const flags = [
    'quiz.csv',
    '--columns',
    'id=Ref,question=Text',
    '--columns',
    'answer=Key,images=Scan',
    '--filter',
    'level=1,2',
  ];
  const pso = (...args) =>
    execa(process.execPath, [packagePath('src/cli/main.ts'), 'data', ...args], { cwd, reject: false });

  test('show prints only the usable rows', async () => {
    const { stdout, stderr, exitCode } = await pso('show', ...flags);
    expect(JSON.parse(stdout)).toEqual({
      id: 'q1',
      question: 'Colour?',
      choices: ['blue', 'red'],
      answer: 'B',
      images: [sha256(red)],
    });
    expect([stderr, exitCode]).toEqual([expect.stringContaining('quiz.csv row 3'), 0]);
  });

  test('check lists what it found, as text, and fails where Preparing would', async () => {
    const { stdout, exitCode } = await pso('check', ...flags);
    expect(stdout).toContain('quiz.csv row 3 (id q2) lacks its picture \\x1b[2J.png');
    expect(stdout).toMatch(/Layout +plain\n.*Rows +1 usable, 1 unusable.*Images +1,.*Answers +1 choice/s);
    expect(exitCode).toBe(1);
  });
});
