import type { Problem } from '../data/problem.ts';
import { countsIn, teachersTotal, trace, type Counts } from '../demo/teacher.ts';
import type { Group } from '../engine/contract.ts';
import { branchOf, LABELS } from '../rewards/thinking.ts';
import type { Draw } from '../system/seed.ts';
import { inWords } from './evaluation/questions.ts';
import type { Prompts } from './prompts.ts';

/** The criteria that a wrong sum offends. The demo's traces never fail the other two. */
const ABOUT_THE_SUM = ['logicalSoundness', 'correctReasoning', 'errorIdentification'];

/**
 * What the demo model's cold start makes of a row of demo://shapes. A pretrained model can follow the judge's and the
 * memory's prompts, and read a picture's description; this one starts from random weights and has to be shown all three.
 * The teacher's answer follows its own flawed sum.
 */
export function demoLessons(problem: Problem, prompts: Prompts, draw: Draw): Group[] | undefined {
  const counts = countsIn(problem.reasoning ?? '');
  if (!counts) return undefined;
  const reply = (total: number): { text: string } => ({ text: prompts.reply(trace(counts, total), String(total)) });
  const mistakes = Array.from({ length: Math.max(0, draw(6) - 3) }, () => reply(wrongTotal(counts, draw)));
  const asked = draw(8) === 0 ? (inWords(problem) ?? problem) : problem;
  const example = { prompt: prompts.withMistakes(asked, mistakes), completions: [reply(teachersTotal(counts, draw))] };
  return [example, judging(problem, counts, prompts, draw)];
}

function judging(problem: Problem, counts: Counts, prompts: Prompts, draw: Draw): Group {
  const { prompt, criteria } = prompts.rubric(problem);
  const names = Object.keys(criteria);
  const criterion = names[draw(names.length)] ?? '';
  const sound = draw(2) === 0;
  const reasoning = trace(counts, sound ? sumOf(counts) : wrongTotal(counts, draw));
  const label = LABELS.at(sound || !ABOUT_THE_SUM.includes(criterion) ? -1 : 0);
  const user = [...prompt.user, { text: `${branchOf(reasoning)}${criteria[criterion]}` }];
  return { prompt: { ...prompt, user }, completions: [{ text: label }] };
}

const sumOf = ([[, a], [, b]]: Counts): number => a + b;

function wrongTotal(counts: Counts, draw: Draw): number {
  for (;;) {
    const total = teachersTotal(counts, draw);
    if (total !== sumOf(counts)) return total;
  }
}
