import { describe, expect, test } from 'vitest';
import { read } from './fixtures.ts';

const row = (id, more = {}) => ({ id, question: `${id}?`, answer: '1', ...more });
const ids = async (...args) => (await read(...args)).rows.map(({ id }) => id);

describe('a folder', () => {
  const files = {
    'data/train-10.jsonl': [row('t10')],
    'data/train-2.jsonl': [row('t2')],
    'data/train-2.csv': 'id,question,answer\nt2,t2?,1\n',
    'val/latest.jsonl': [row('v')],
    'data/test_open-00000-of-00001.jsonl': [row('o')],
    'dataset_info.json': '{}',
    '.hidden/train.jsonl': [row('hidden')],
  };

  test("gives a split's shards in order, each once", async () => {
    expect(await ids(files, { source: '.' })).toEqual(['t2', 't10']);
    expect((await read(files, { source: '.' })).report.otherSplits.sort()).toEqual(['test_open', 'validation']);
    expect(await ids(files, { source: '.', split: 'validation' })).toEqual(['v']);
    expect(await ids(files, { source: '.', split: 'test_open' })).toEqual(['o']);
  });

  test('takes the only split, but never one that was not asked for, nor train for evaluation', async () => {
    expect(await ids({ 'testmini.jsonl': [row('t')] }, { source: '.' }, { defaultSplit: 'train' })).toEqual(['t']);
    const onlyTrain = read({ 'train.jsonl': [row('t')] }, { source: '.' }, { defaultSplit: 'test' });
    await expect(onlyTrain).rejects.toThrow('has no split test: set split to train');
    await expect(read({ 'train.jsonl': [row('t')] }, { split: 'test' })).rejects.toThrow('has no split test');
  });

  test('does not train on a test file that lies beside files with no split in their names', async () => {
    const both = { 'problems.jsonl': [row('p')], 'test.jsonl': [row('t')] };
    await expect(ids(both, { source: '.' }, { defaultSplit: 'train' })).rejects.toThrow('such as problems.jsonl');
    expect(await ids(both, { source: '.' }, { defaultSplit: 'test' })).toEqual(['t']);
  });

  test("follows its card's configurations", async () => {
    const card = (name) => `- {config_name: ${name}, data_files: [{split: train, path: "${name}/part-*"}]}\n`;
    const configured = {
      'README.md': `---\nconfigs:\n${card('art')}${card('math')}---\n`,
      'art/part-0.jsonl': [row('a')],
      'math/part-0.jsonl': [row('m')],
    };
    expect(await ids(configured, { source: '.', config: 'math' })).toEqual(['m']);
    await expect(read(configured, { source: '.' })).rejects.toThrow('set config to one of art, math');
  });
});

test('a file that mixes training and test rows must be told which to give', async () => {
  const files = { 'all.jsonl': [row('a', { split: 'train' }), row('b', { split: 'test' })] };
  await expect(read(files, {}, { defaultSplit: 'train' })).rejects.toThrow('mixes the splits train, test');
  expect(await ids(files, { split: 'test' })).toEqual(['b']);
});

test('a limit does not hide that a file mixes splits, nor give more rows for the search', async () => {
  const [a, b] = [row('a', { split: 'train' }), row('b', { split: 'train' })];
  const mixed = { 'all.jsonl': [a, b, row('c', { split: 'test' })] };
  await expect(read(mixed, { limit: 1 }, { defaultSplit: 'test' })).rejects.toThrow('mixes the splits train, test');
  expect(await ids({ 'all.jsonl': [a, b] }, { limit: 1 }, { defaultSplit: 'train' })).toEqual(['a']);
});

describe('filter and limit', () => {
  const files = {
    'a.jsonl': [
      row('a', { Kind: 'OCR', image: 'gone.png' }),
      row('b', { Kind: 'numerical' }),
      row('c', { Kind: 'Choice' }),
      row('d', { Kind: 'choice', answer: '' }),
    ],
  };

  test('select rows before any is checked', async () => {
    const { rows, report } = await read(files, { filter: { kind: ['numerical', 'choice'] }, limit: 2 });
    expect(rows.map(({ id }) => id)).toEqual(['b', 'c']);
    expect(report.skipped).toBe(0);
  });

  test('say what is there when nothing passes', async () => {
    await expect(read(files, { filter: { kind: ['numeric'] } })).rejects.toThrow(
      'kind holds OCR, numerical, Choice, choice',
    );
    await expect(read(files, { filter: { type: ['OCR'] } })).rejects.toThrow('has no column type');
  });
});

describe('ids', () => {
  test('are unique even where the dataset repeats one', async () => {
    expect(await ids({ 'a.jsonl': [row('x'), row('x'), row('x#2')] })).toEqual(['x', 'x#2', 'x#2#2']);
  });

  test('do not depend on the position of a row that has none', async () => {
    const [a, b] = [row(undefined, { question: 'A?' }), row(undefined, { question: 'B?' })];
    expect(await ids({ 'a.jsonl': [a, b] })).toEqual((await ids({ 'a.jsonl': [b, a] })).reverse());
  });
});

test('the demo data comes with pictures, or in words', async () => {
  const [pictured] = (await read({}, { source: 'demo://shapes', split: 'test', limit: 1 })).rows;
  const [worded] = (await read({}, { source: 'demo://shapes-text', split: 'test', limit: 1 })).rows;
  expect(pictured.images).toHaveLength(1);
  expect(worded).toMatchObject({
    images: [],
    answer: pictured.answer,
    question: expect.stringContaining(pictured.description),
  });
});
