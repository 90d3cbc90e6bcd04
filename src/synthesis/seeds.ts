import { fileURLToPath } from 'node:url';
import { letterOf } from '../data/choices.ts';
import { scanLocally } from '../data/local.ts';
import type { Problem } from '../data/problem.ts';
import { describeRow } from '../data/report.ts';
import { invalid } from '../data/row.ts';
import type { Decision } from './decision.ts';

const SHIPPED = fileURLToPath(new URL('seeds.jsonl', import.meta.url));

/** Examples come from any dataset of text-only choice problems. */
export async function readSeeds(source = SHIPPED): Promise<Decision[]> {
  const seeds: Decision[] = [];
  await scanLocally(
    { source, limit: 10_000 },
    {
      check: async (problems) =>
        problems.map(({ choices, answer, images }) =>
          choices && answer.length === 1 && images.length === 0
            ? undefined
            : 'is not a text-only problem with one right option',
        ),
      onProblem: (problem) => void seeds.push(asDecision(problem)),
      onUnusable(row) {
        throw invalid(`The seed at ${describeRow(row)}.`);
      },
    },
  );
  return seeds;
}

function asDecision({ question, choices = [], answer, reasoning = '' }: Problem): Decision {
  const lastLine = question.lastIndexOf('\n');
  return {
    situation: lastLine < 0 ? question : question.slice(0, lastLine),
    question: lastLine < 0 ? 'What is the best action?' : question.slice(lastLine + 1),
    best: choices.find((_, index) => letterOf(index) === answer)!,
    worse: choices.filter((_, index) => letterOf(index) !== answer),
    reasoning,
  };
}
