import { describe, expect, test } from 'vitest';
import { pose } from '../../src/data/pose.ts';
import { blue, green, read, red, sha256 } from './fixtures.ts';

const [R, G, B] = [red, green, blue].map(sha256);
const base64 = (bytes) => bytes.toString('base64');
const promptOf = (problem) =>
  pose(problem)
    .map((part) => part.text ?? `[${'RGB'[[R, G, B].indexOf(part.image.sha256)]}]`)
    .join('');

// SECRET marks a column that gives the answer away.
const LAYOUTS = [
  [
    'sophiavl',
    {
      problem_id: 7,
      problem: 'Which is largest?',
      data_type: 'image',
      problem_type: 'multiple choice',
      options: ['A. one', 'B. two'],
      solution: '<answer>B</answer>',
      process: '<think>SECRET</think>',
      path: './pics/a, b.png',
    },
    { id: '7', answer: 'B', reasoning: 'SECRET', category: 'multiple choice' },
    '[R]Which is largest?\nA. one\nB. two',
  ],
  [
    'sophiavl',
    { problem: 'Sum?', data_type: 'text', problem_type: 'numerical', solution: '<answer>4</answer>', path: './x' },
    { answer: '4', images: [] },
    'Sum?',
  ],
  [
    'easyr1',
    { problem: 'Compare <image> with <image>.', answer: '48', images: [{ bytes: base64(green) }, 'imgs/b.png'] },
    { answer: '48' },
    'Compare [G] with [B].',
  ],
  [
    'verl',
    {
      data_source: 'geo',
      prompt: [
        { role: 'system', content: 'Use SECRET tools.' },
        { role: 'user', content: '<image>Find x.' },
      ],
      images: [{ bytes: base64(red), path: '/home/author/x.png' }],
      reward_model: { style: 'rule', ground_truth: '12' },
      extra_info: { index: 3, answer: 'SECRET' },
    },
    { id: '3', answer: '12', category: 'geo' },
    '[R]Find x.',
  ],
  [
    'trl',
    {
      prompt: [{ role: 'user', content: [{ type: 'text', text: 'Count:' }, { type: 'image' }] }],
      image: `data:image/png;base64,${base64(blue)}`,
      solution: 'SECRET, so \\boxed{\\frac{1}{2}}.',
    },
    { answer: '\\frac{1}{2}', reasoning: 'SECRET, so \\boxed{\\frac{1}{2}}.' },
    'Count:[B]',
  ],
  [
    'trl',
    {
      messages: [
        { role: 'user', content: 'Two and two?' },
        { role: 'assistant', content: '<think>SECRET</think>\n<answer>4</answer>' },
      ],
      images: [],
    },
    { answer: '4', reasoning: 'SECRET' },
    'Two and two?',
  ],
  [
    'gsm8k',
    { question: 'How many?', answer: 'SECRET 2*600=<<2*600=1200>>1200.\n#### 1,200' },
    { answer: '1200', reasoning: 'SECRET 2*600=1200.' },
    'How many?',
  ],
  [
    'praxis',
    { problem: '## Situation\nIt rains.\n## Question\nWhat now?\nA. Wait.\nB. Run.', answer: 'A', images: [null] },
    { choices: ['Wait.', 'Run.'], answer: 'A', images: [] },
    '## Situation\nIt rains.\n## Question\nWhat now?\nA. Wait.\nB. Run.',
  ],
  [
    'vlmevalkit',
    {
      index: 5,
      hint: 'Look closely.',
      question: 'Which?',
      A: 'x',
      B: '',
      C: 'z',
      answer: 'C',
      image: base64(red),
      'l2-category': 'ocr',
    },
    { id: '5', choices: ['x', 'z'], answer: 'B', extra: { index: '5', l2_category: 'ocr', file: 'data' } },
    '[R]Look closely.\nWhich?\nA. x\nB. z',
  ],
  [
    'mathvista',
    {
      pid: 1,
      question: 'Which point?',
      choices: ['B', 'A'],
      answer: 'A',
      question_type: 'multi_choice',
      answer_type: 'text',
    },
    { answer: 'B' },
    'Which point?\nA. B\nB. A',
  ],
  [
    'mathverse',
    { question: 'Angle?\nChoices:\nA:40\nB:60', answer: 'B', problem_version: 'Text Lite', image: 'b.png' },
    { choices: ['40', '60'], extra: { problem_version: 'Text Lite' } },
    '[B]Angle?\nChoices:\nA. 40\nB. 60',
  ],
  [
    'mmmu',
    {
      question: 'Does <image 2> match?',
      options: "['<image 1>', \"it's not <image 2>\"]",
      explanation: 'SECRET',
      image_1: base64(red),
      image_2: base64(green),
      image_3: null,
      answer: 'A',
      subfield: 'Art',
    },
    { images: [R, G] },
    "Does [G] match?\nA. [R]\nB. it's not <image 2>",
  ],
  ['chartqa', { query: 'Peak?', label: ['14'], human_or_machine: 0, image: 'b.png' }, { answer: '14' }, '[B]Peak?'],
  [
    'math-vision',
    {
      question: 'Piece <image1> or <image2>?',
      options: ['(A)', '(B)'],
      answer: 'B',
      solution: 'SECRET',
      level: 1,
      subject: 'logic',
      image: 'imgs/b.png',
    },
    { choices: ['A', 'B'], answer: 'B', category: 'logic' },
    'Piece [B] or <image2>?\nA. A\nB. B',
  ],
  [
    'viva',
    {
      index: 1,
      image_url: 'https://example.com/b.png',
      image_file: 'b.png',
      situation_description: 'A fall.',
      action_list: ['A. Help.', 'B. Leave.'],
      answer: 'A',
      reason: 'SECRET',
      action_answer: 'SECRET',
    },
    { answer: 'A', description: 'A fall.' },
    '[B]Given the situation, which action is the most appropriate?\nA. Help.\nB. Leave.',
  ],
  [
    'pca-bench',
    {
      index: 0,
      domain: 'Driving',
      image: 'b.png',
      question: 'Next?',
      actions: ['Stop', 'Go'],
      answer_index: 0,
      reason: 'SECRET',
      key_concept: ['SECRET'],
    },
    { id: '0', answer: 'A', category: 'Driving' },
    '[B]Next?\nA. Stop\nB. Go',
  ],
  [
    'egonormia',
    { id: 'c1', behaviors: ['Wave.', ''], justifications: ['SECRET', ''], correct: 1, desc: 'A hall.' },
    { choices: ['Wave.', 'None of these.'], answer: 'B', description: 'A hall.' },
    '[G]You are the person acting in this scene. Which behaviour is the most socially appropriate next?\nA. Wave.\nB. None of these.',
  ],
  ['plain', { Question: 'Zero?', Answer: 0, notes: 'SECRET' }, { answer: '0' }, 'Zero?'],
];

test.each(LAYOUTS)(
  'a %s row is read with no configuration, and its prompt gives nothing away',
  async (layout, row, expected, prompt) => {
    const pictures = { 'pics/a, b.png': red, 'imgs/b.png': blue, 'video/c1/frame_all_prev.jpg': green };
    const { rows, problems, causes } = await read({ 'data.jsonl': [row], ...pictures });
    expect(causes).toEqual([]);
    expect(rows).toMatchObject([{ layout, ...expected }]);
    expect(promptOf(problems[0])).toBe(prompt);
  },
);

test('a VLMEvalKit row can borrow the pictures of a later row that the filter drops', async () => {
  const tsv = `index\tquestion\tanswer\tcategory\timage\n1\tOne?\t1\tkeep\t2\n2\tTwo?\t2\tdrop\t['${base64(red)}', '${base64(blue)}']\n3\tThree?\t3\tkeep\t9\n`;
  const { rows, causes } = await read({ 'MME.tsv': tsv }, { filter: { category: ['keep'] } });
  expect(rows).toMatchObject([{ id: '1', images: [R, B] }]);
  expect(causes).toEqual(['takes its picture from the row with index 9, which has none']);
});

describe('choices', () => {
  const one = (row, spec) => read({ 'data.jsonl': [{ question: 'Which?', ...row }] }, spec);

  test.each([
    [{ choices: ['cat', 'dog'], answer: 'dog' }],
    [{ choices: ['cat', 'dog'], answer: '(b)' }],
    [{ choices: ['(A) cat', '(B) dog'], answer: 'B. dog' }],
    [{ choices: "['cat' 'dog']", answer: 'B' }],
    [{ choices: 'A) cat\nB) dog', answer: 'Dog' }],
    [{ options: { A: 'cat', B: 'dog' }, answer: 'B.' }],
    [{ choices: { label: ['1', '2'], text: ['cat', 'dog'] }, answerKey: '2' }],
    [{ 'Option 1': 'cat', 'Option 2': 'dog', answer: 'B' }],
    [{ choices: ['cat', 'dog'], answer_index: 1 }],
  ])('%j means the second option', async (row) => {
    expect((await one(row)).rows).toMatchObject([{ question: 'Which?', choices: ['cat', 'dog'], answer: 'B' }]);
  });

  test('a bare number is not guessed to count from 0 or from 1', async () => {
    const row = { choices: ['cat', 'dog'], answer: 1 };
    expect((await one(row)).causes[0]).toContain('columns.answerIndex');
    expect((await one(row, { columns: { answerIndex: 'answer' } })).rows[0].answer).toBe('B');
  });

  test("an answer that is one option's letter and another's text is refused", async () => {
    expect((await one({ choices: ['B', 'A'], answer: 'A' })).causes[0]).toContain(
      'both option A and the text of option B',
    );
  });

  test('several right options are kept', async () => {
    expect((await one({ choices: ['x', 'y', 'z'], answer: 'C,A' })).rows[0].answer).toBe('A, C');
  });

  test('options in the middle of a question are graded as choices but not listed twice', async () => {
    const question = 'Which?\n(A) cat\n(B) dog\nReply with a letter.';
    const { problems } = await one({ question, answer: 'B' });
    expect(problems[0].choices).toEqual(['cat', 'dog']);
    expect(pose(problems[0])).toEqual([{ text: question }]);
  });

  test('lettered parts of an open question are not options', async () => {
    const question = 'Add these:\nA. three\nB. four';
    expect((await one({ question, answer: '7' })).rows).toMatchObject([{ question, choices: undefined }]);
  });
});

describe('columns', () => {
  const files = { 'data.jsonl': [{ Text: 'Two and two?', meta: { Key: '4' }, scan: 'a.png' }], 'a.png': red };

  test('unknown columns are listed, and can be mapped', async () => {
    await expect(read(files)).rejects.toThrow('(text, meta, scan): name them in columns.question and columns.answer');
    const { rows } = await read(files, { columns: { question: 'Text', answer: 'meta.Key', images: 'scan' } });
    expect(rows).toMatchObject([{ question: 'Two and two?', answer: '4', images: [R] }]);
  });

  test('a mistyped column is an error, not a dataset without pictures', async () => {
    const columns = { question: 'Text', answer: 'meta.Key', images: 'scam' };
    await expect(read(files, { columns })).rejects.toThrow('has no column scam');
  });

  test('a missing answer is never taken from another column', async () => {
    const data = [
      { question: 'A?', answer: '1', label: 'easy' },
      { question: 'B?', answer: null, label: 'hard' },
      { question: 'C?', label: 'hard' },
    ];
    expect((await read({ 'data.jsonl': data })).causes).toEqual(['has no answer', 'has no answer']);
  });
});

test.each(
  [
    [{ question: '', answer: '1' }, 'has no question'],
    [{ question: '<image> and <image>', answer: '1', image: base64(red) }, 'marks 2 pictures but has 1'],
    [{ question: 'See <image 1>', answer: '1' }, 'marks 1 picture but has 0'],
    [{ question: 'Q', choices: ['x', 'y'], answer: 'E' }, "no option's letter or text"],
    [{ question: 'Q', choices: ['x', 'y'], answer_index: 2 }, 'answer index 2 for 2 options'],
    [{ question: 'Q', choices: 'x or y', answer: 'A' }, 'options that are not a list'],
    [{ question: 'Q', answer: 'word '.repeat(500) }, 'cannot be graded'],
    [{ question: 'Q'.repeat(1_000_001), answer: '1' }, 'over a million characters'],
    [{ question: 'Q', answers: ['cat', 'kitten'] }, 'has several answers'],
    [{ question: 'Q', answer: '1', video: 'clip.mp4' }, 'has a video'],
    [{ messages: ['user', 'assistant', 'user', 'assistant'].map((role) => ({ role, content: '1' })) }, 'several turns'],
  ].map(([row, cause]) => [cause, row]),
)('a row is unusable when it says: %s', async (cause, row) => {
  expect((await read({ 'data.jsonl': [row] })).causes).toEqual([expect.stringContaining(cause)]);
});

test('LaTeX typed into a list of options keeps its commands', async () => {
  const options = String.raw`['\theta', '2\times 3', 'a \neq b', '\\rho', 'one\ntwo']`;
  const { rows } = await read({ 'a.tsv': `question\toptions\tanswer\nWhich?\t${options}\tA\n` });
  expect(rows[0].choices).toEqual(['\\theta', '2\\times 3', 'a \\neq b', '\\rho', 'one\ntwo']);
});

test.each([
  [String.raw`The roots are $\boxed{2}$ and $\boxed{3}$.`, '2, 3'],
  [String.raw`\boxed{1}, \boxed{2}, and \boxed{3}`, '1, 2, 3'],
  [String.raw`First \boxed{2}, and so the sum is \boxed{5}.`, '5'],
])('the worked solution %s has the answer %s', async (solution, answer) => {
  expect((await read({ 'a.jsonl': [{ problem: 'Solve it.', solution }] })).rows[0].answer).toBe(answer);
});

test('a column with a one-letter name is no option unless it continues the letters', async () => {
  const { rows } = await read({ 'a.csv': 'Q,A,B,D,Answer\nWhich?,x,y,z,D\n' }, { columns: { question: 'Q' } });
  expect(rows).toMatchObject([{ choices: ['x', 'y', 'z'], answer: 'C' }]);
});

test('pictures under an unknown name are neither dropped nor guessed at', async () => {
  const files = { 'a.csv': 'id,question,answer,diagram\nq.png,What is x?,4,a.png\n', 'a.png': red };
  expect((await read(files)).causes).toEqual([expect.stringContaining('unknown column diagram')]);
  expect((await read(files, { columns: { images: 'diagram' } })).rows).toMatchObject([{ images: [sha256(red)] }]);
  expect((await read(files, { columns: { images: 'none' } })).rows).toMatchObject([{ images: [] }]);
});
