import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stageI, stageII } from '../../src/api/stages.ts';
import { judgeThinking } from '../../src/rewards/thinking.ts';
import { advantages, tagWeight } from '../../src/training/grpo.ts';
import { bestAgainstWorst, composite } from '../../src/training/pairs.ts';
import { Prompts } from '../../src/training/prompts.ts';
import { failures } from '../../src/training/pso.ts';

const problem = { id: 'p', question: 'What is {question}?', answer: 'SECRET', images: [], layout: 'plain' };
const prompts = new Prompts({ model: { source: 'm' } });

describe('GRPO', () => {
  test('advantages match values worked by hand', () => {
    // Mean 1, and a sample deviation of sqrt(2 / 3).
    expect(advantages([2, 1, 1, 0]).map((value) => value.toFixed(6))).toEqual([
      '1.224745',
      '0.000000',
      '0.000000',
      '-1.224745',
    ]);
  });

  test('rewards that differ only by rounding give no advantage', () => {
    expect(advantages([0.1 + 0.2, 0.3, 0.3])).toEqual([0, 0, 0]);
  });

  test('advantages sum to zero and stay within the square root of the group size', () =>
    fc.assert(
      fc.property(
        fc.array(fc.double({ min: -10, max: 10, noNaN: true }), { minLength: 2, maxLength: 16 }),
        (rewards) => {
          const values = advantages(rewards);
          expect(values.reduce((a, b) => a + b)).toBeCloseTo(0, 6);
          expect(Math.max(...values.map(Math.abs))).toBeLessThan(Math.sqrt(rewards.length));
        },
      ),
      { seed: 1 },
    ));

  test('the tag reward ends once the format is stable, and stays ended when it slips', () => {
    const spec = stageI.parse({ rewards: { tag: 0.5 }, dropTag: { steps: 2 } });
    const history = [];
    for (const format of [1, 0.5, 1, 0.96, 0.2, 0.2])
      history.push({ tagWeight: tagWeight(spec, history), rewards: { format } });
    expect(history.map((step) => step.tagWeight)).toEqual([0.5, 0.5, 0.5, 0.5, 0, 0]);
  });
});

describe('Stage II', () => {
  const spec = stageII.parse({});
  const path = (reward, format = 1) => ({ text: String(reward), reward, format });

  test('by default every right answer outranks every wrong one, and only wrong ones are remembered', () => {
    const [worstRight, bestWrong] = [
      composite({ answer: 1, thinking: 0 }, spec),
      composite({ answer: 0, thinking: 1 }, spec),
    ];
    expect([worstRight, bestWrong]).toEqual([0.7, 0.3]);
    expect(failures({ problem, paths: [path(worstRight), path(bestWrong)] }, 1, spec.memory)).toMatchObject([
      { reward: 0.3 },
    ]);
  });

  test('a malformed path may be rejected, but never chosen', () => {
    expect(bestAgainstWorst([path(0.9, 0), path(0.7), path(0.1, 0)], 0.01)).toEqual({
      chosen: path(0.7),
      rejected: path(0.1, 0),
    });
    expect(bestAgainstWorst([path(0.9, 0), path(0.1)], 0)).toBeUndefined();
  });

  test('paths within the margin make no pair', () => {
    expect(bestAgainstWorst([path(0.705), path(0.7)], 0.01)).toBeUndefined();
  });

  test('storing all mistakes puts the lowest last, so that it is the last to leave', () => {
    const stored = failures({ problem, paths: [path(0.1), path(0.9), path(0.3)] }, 1, { ...spec.memory, store: 'All' });
    expect(stored.map(({ reward }) => reward)).toEqual([0.3, 0.1]);
  });

  test("braces and dollars in a model's mistake stay text in the prompt", () => {
    expect(prompts.withMistakes(problem, [{ text: '{mistakes} $& {mistake}' }]).user.at(-1).text).toContain(
      '\n{mistakes} $& {mistake}\n',
    );
  });
});

describe('the thinking reward', () => {
  const texts = [
    '<think>one step</think><answer>FINAL</answer>',
    '<answer>FINAL</answer>',
    '<think>one step</think><answer>7</answer>',
  ];

  test('is the mean expected score of the reasoning, which is all of a path that the judge sees', async () => {
    const seen = [];
    const rated = [
      [1, 0, 0, 0, 0],
      [0, 0, 0, 0, 1],
      [0.5, 0, 0, 0, 0.5],
      [0, 1, 0, 0, 0],
      [0, 0, 0.5, 0.5, 0],
    ];
    const scores = await judgeThinking(
      async (request) => (seen.push(request), { probabilities: [rated] }),
      prompts.rubric(problem),
      texts,
    );
    expect(scores.map(({ thinking }) => thinking)).toEqual([0.475, 0, 0.475]);
    expect(Object.values(scores[0].criteria)).toEqual([0, 1, 0.5, 0.25, 0.625]);
    expect(seen).toMatchObject([{ branches: [' one step'] }]);
    expect(JSON.stringify(seen)).toContain(problem.question);
    expect(JSON.stringify(seen)).not.toMatch(/FINAL|SECRET/);
  });

  test.each([[[]], [[[[NaN, 0, 0, 0, 1]]]]])(
    'is an error, not a score, when the judge returns %j',
    async (probabilities) => {
      await expect(
        judgeThinking(async () => ({ probabilities }), prompts.rubric(problem), texts),
      ).rejects.toMatchObject({ reason: 'JudgeFailed' });
    },
  );
});

test('the judge is told each criterion once: before the problem or, with a template of your own, where it is asked', () => {
  const problem = { id: 'p', question: 'Why?', answer: '1', images: [], layout: 'plain' };
  const rubricOf = (prompts) => new Prompts({ model: { source: 'a/b' }, prompts }).rubric(problem);
  const point = 'it keeps to one language throughout.';
  for (const { prompt, criteria } of [rubricOf({}), rubricOf({ judge: 'Mark this: {question}' })]) {
    expect(prompt.user[0].text).toContain(`language: ${point}`);
    expect(criteria.languageConsistency).toMatch(/for its language$/);
  }
  const own = rubricOf({ criterion: ' Rate: {criterion}' });
  expect(own.criteria.languageConsistency).toBe(` Rate: ${point}`);
  expect(JSON.stringify(own.prompt)).not.toContain(point);
});
