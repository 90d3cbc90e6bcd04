import * as fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { parseLiteral } from '../../src/data/literal.ts';
import { blue, green, jsonl, read, red, sha256 } from './fixtures.ts';

const ROWS = [
  { question: 'Café, "au lait"?\nHow many', answer: '2' },
  { question: 'Half of 7?', answer: '3.5' },
];
const CSV = 'question,answer\n"Café, ""au lait""?\nHow many",2\nHalf of 7?,3.5\n';
const clean = (await read({ 'a.jsonl': ROWS })).rows;

test.each([
  ['a.csv', 'plain', CSV],
  ['a.csv', 'byte-order mark and CRLF', `\uFEFF${CSV.replaceAll('\n', '\r\n')}`],
  ['a.csv', 'old Mac line ends', CSV.replaceAll('\n', '\r')],
  [
    'a.csv',
    'semicolons and decimal commas',
    'sep=;\nquestion;answer\n"Café, ""au lait""?\nHow many";2\nHalf of 7?;3,5',
  ],
  [
    'a.csv',
    'a title, odd headers and blank rows',
    `Quiz 3, spring\n\n${CSV.replace('question,answer\n', ' QUESTION , Answer,\n,,\n')}\n,\n`,
  ],
  ['a.csv', 'a repeated header', CSV.replace('Half', 'question,answer\nHalf')],
  [
    'a.txt',
    'UTF-16 with tabs',
    Buffer.from('\uFEFFquestion\tanswer\r\n"Café, ""au lait""?\nHow many"\t2\r\nHalf of 7?\t3.5\r\n', 'utf16le'),
  ],
  ['a.jsonl', 'byte-order mark, CRLF and blank lines', `\uFEFF\r\n${jsonl(ROWS).replaceAll('\n', '\r\n\r\n')}`],
  ['a.jsonl', 'an array', JSON.stringify(ROWS, null, 2)],
  ['a.jsonl', 'indented objects', ROWS.map((row) => JSON.stringify(row, null, 2)).join('\n')],
  ['a.json', 'lines', jsonl(ROWS)],
  ['a.JSON', 'NaN', JSON.stringify(ROWS).replace('{', '{"score": NaN, "top": -Infinity,')],
  ['a.json', 'a wrapper', JSON.stringify({ version: 1, data: ROWS })],
  [
    'a.json',
    'columns',
    JSON.stringify({ question: { 0: ROWS[0].question, 1: ROWS[1].question }, answer: { 0: 2, 1: 3.5 } }),
  ],
])('%s saved with %s gives the same rows and ids', async (name, _, content) => {
  expect((await read({ [name]: content })).rows).toEqual(clean);
});

test.each([
  ['a.csv', Buffer.from(CSV, 'latin1'), 'is not UTF-8 text'],
  ['a.csv', 'question,answer\nfine,1\n"open,2\nmore,3\n', 'quote that is never closed'],
  ['a.csv', 'question,answer,Answer\nq,1,2\n', 'two columns named answer'],
  ['a.csv', 'question,answer\n', 'has no rows'],
  ['a.json', JSON.stringify(ROWS).slice(0, -1), 'is cut short'],
  ['a.json', '[1, 2]', 'is not a JSON list of rows'],
  ['a.jsonl', 'version https://git-lfs.github.com/spec/v1\n', 'line 1 is not valid JSON'],
  ['a.parquet', 'PAR1 and no more', 'is not a whole Parquet file'],
  ['a.xlsx', 'PK', 'save it as one of those'],
])('a broken %s is refused with its cause (%#)', async (name, content, cause) => {
  await expect(read({ [name]: content })).rejects.toThrow(cause);
});

test.each([
  ['question,answer\nOne, two?,3\n', 'put quotes around'],
  ['question;answer\nHow many?;1,234\n', 'decimals or thousands'],
  ['question,answer\nLoss?,(7)\n', 'may be a negative number'],
  ['question,answer\nHalf?,2-Jan\n', 'format the column as text'],
])('a table row that could be misread is unusable (%#)', async (content, cause) => {
  expect((await read({ 'a.csv': content })).report.unusable).toMatchObject([
    { row: 'a.csv row 2', cause: expect.stringContaining(cause) },
  ]);
});

test('numbers as pandas and European spreadsheets write them are read right', async () => {
  const csv =
    "id;question;options;answer;answer_index\n7.0;Sum?;;1.234,5;\n8.0;Pair?;[1, 2];;1.0\n9;Both?;\"['3,5', '1']\";3,5;\n";
  expect((await read({ 'a.csv': csv })).rows).toMatchObject([
    { id: '7', answer: '1234.5' },
    { id: '8', answer: 'B' },
    { answer: 'A' },
  ]);
});

test('a torn line costs only its own row, and is named by its number', async () => {
  const { rows, report } = await read({ 'a.jsonl': `${jsonl([ROWS[0]])}\n{"question": "cut\n${jsonl([ROWS[1]])}` });
  expect(rows).toEqual(clean);
  expect(report.unusable).toMatchObject([{ row: 'a.jsonl line 3' }]);
});

test('long integers keep their digits, and text that spells NaN is left alone', async () => {
  const { rows } = await read({
    'a.jsonl': '{"id": 12345678901234567891, "question": "Is [NaN, 1] big?", "answer": 98765432109876543211}',
  });
  expect(rows).toMatchObject([
    { id: '12345678901234567891', question: 'Is [NaN, 1] big?', answer: '98765432109876543211' },
  ]);
});

test('an object keyed by id gives its keys as ids', async () => {
  const { rows } = await read({ 'a.json': JSON.stringify({ first: ROWS[0], second: ROWS[1] }) });
  expect(rows.map(({ id }) => id)).toEqual(['first', 'second']);
});

test('any text survives JSON, JSON Lines and CSV, wherever a read ends within it', async () => {
  const text = fc
    .string({ unit: fc.constantFrom(...'"\\{}[],;\t\n\u2028é x'.split(''), '😀'), maxLength: 20 })
    .map((inner) => `<${inner}>`);
  await fc.assert(
    fc.asyncProperty(fc.array(text, { minLength: 1, maxLength: 4 }), fc.nat(90), async (texts, shift) => {
      const questions = ['p'.repeat(2 ** 18 - 30 - shift), ...texts];
      const rows = questions.map((question) => ({ question, answer: '1' }));
      const csv = `question,answer\n${questions.map((question) => `"${question.replaceAll('"', '""')}",1\n`).join('')}`;
      for (const files of [{ 'a.json': JSON.stringify(rows) }, { 'a.jsonl': rows }, { 'a.csv': csv }]) {
        expect((await read(files)).rows.map(({ question }) => question).slice(1)).toEqual(texts);
      }
    }),
    { seed: 1, numRuns: 20 },
  );
});

describe('Parquet', () => {
  const text = (name) => ({ name, type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' });
  const schema = [
    { name: 'root', num_children: 3 },
    { name: 'images', converted_type: 'LIST', repetition_type: 'OPTIONAL', num_children: 1 },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    { name: 'element', repetition_type: 'OPTIONAL', num_children: 2 },
    { name: 'bytes', type: 'BYTE_ARRAY', repetition_type: 'OPTIONAL' },
    text('path'),
    text('problem'),
    { name: 'answer', type: 'FLOAT', repetition_type: 'REQUIRED' },
  ];

  test('nested pictures read the same in any size of row group and page', async () => {
    const pictures = fc.option(fc.array(fc.constantFrom(red, green, blue), { maxLength: 3 }));
    const shape = fc.record({
      rowGroupSize: fc.constantFrom(1, 7, 1000),
      pageSize: fc.constantFrom(64, 2000, 1 << 20),
    });
    await fc.assert(
      fc.asyncProperty(
        fc.array(pictures, { minLength: 1, maxLength: 150, size: 'max' }),
        shape,
        async (lists, sizes) => {
          const columnData = [
            {
              name: 'images',
              data: lists.map((list) => list && list.map((bytes) => ({ bytes: new Uint8Array(bytes), path: null }))),
            },
            { name: 'problem', data: lists.map((_, row) => `Row ${row}?`) },
            { name: 'answer', data: lists.map((_, row) => row / 10) },
          ];
          const { rows } = await read({
            'a.parquet': Buffer.from(parquetWriteBuffer({ columnData, schema, ...sizes })),
          });
          expect(rows).toMatchObject(
            lists.map((list, row) => ({
              question: `Row ${row}?`,
              answer: String(row / 10),
              images: (list ?? []).map(sha256),
            })),
          );
        },
      ),
      { seed: 1, numRuns: 20 },
    );
  });
});

describe('list cells', () => {
  test('any JSON list of texts is read as itself', async () => {
    const texts = fc.array(fc.string({ unit: 'grapheme' }));
    await fc.assert(
      fc.property(texts, (list) => {
        expect(parseLiteral(JSON.stringify(list))).toEqual(list);
      }),
      { seed: 1 },
    );
  });

  test("Python's spelling is read, and typed LaTeX keeps its backslash", () => {
    expect(parseLiteral(String.raw`['it\'s', "\\pi", '\frac12', '\xb0', None, {'a': (1, 2.50)}]`)).toEqual([
      "it's",
      '\\pi',
      '\\frac12',
      '°',
      null,
      { a: [1, '2.50'] },
    ]);
  });

  test.each(['[0, 1)', '[x]', "['a'] and more", '['.repeat(100_000)])('other text is not a list (%#)', (text) => {
    expect(parseLiteral(text)).toBeUndefined();
  });
});
