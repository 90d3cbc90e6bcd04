// npm run bench:judge -- MODEL DATASET [ROWS]: how often a model, as the judge, puts a dataset's worked reasoning above
// spoiled copies of it.
import Table from 'cli-table3';
import { availableParallelism } from 'node:os';
import { model as modelSpec } from '../src/api/model.ts';
import { scanLocally } from '../src/data/local.ts';
import type { Problem } from '../src/data/problem.ts';
import { localPlaces, locateModel } from '../src/hub/locate.ts';
import { judgeThinking } from '../src/rewards/thinking.ts';
import { mean } from '../src/system/mean.ts';
import { Prompts } from '../src/training/prompts.ts';
import { startEngine } from '../test/engine/process.ts';

const FLAWS: Record<string, (steps: string, others: string) => string> = {
  'wrong results': (steps) => steps.replace(/(?<== ?\$?)\d+/g, (result) => String(2 * Number(result) + 7)),
  "another problem's": (_, others) => others,
  'a step said thrice': (steps) => steps.replace(/^.*\n?/, (first) => first.repeat(3)),
};

const LAYOUTS = {
  'rubric first (default)': {},
  'each criterion in full': {
    criterion:
      '\n\nReply with one digit, from 1 (poor) to 5 (excellent), for how well the reasoning meets this point: {criterion}',
  },
};

const [source, dataset, rows = '40'] = process.argv.slice(2);
if (!source || !dataset) throw new Error('Usage: npm run bench:judge -- MODEL DATASET [ROWS]');
process.chdir(process.env.INIT_CWD ?? '.');
const problems: Problem[] = [];
const onProblem = (problem: Problem): void => void problems.push(problem);
await scanLocally({ source: dataset, limit: Number(rows) }, { needs: 'reasoning', onProblem });
const model = modelSpec.parse({ source });
const { folder } = await locateModel(model, localPlaces(process.cwd()));
const { call, child } = await startEngine({ OMP_NUM_THREADS: String(availableParallelism()) });

const table = new Table({ head: ['Wins against', ...Object.keys(FLAWS)], style: { head: [], border: [] } });
try {
  await call('load', { ...model, lora: undefined, judge: folder, version: 0, deterministic: false });
  for (const [name, templates] of Object.entries(LAYOUTS)) {
    const wins = await rank(new Prompts({ model, prompts: templates }));
    const shares = Object.keys(FLAWS).map((_, at) => `${(100 * mean(wins.map((won) => won[at] ?? 0))).toFixed(0)}%`);
    table.push([name, ...shares]);
  }
} finally {
  child.kill('SIGKILL');
}
console.log(table.toString());

/** For each problem and flaw, 1 if the sound reasoning scored higher, and a half for a tie. */
async function rank(prompts: Prompts): Promise<number[][]> {
  const wins: number[][] = [];
  for (const [at, problem] of problems.entries()) {
    const [steps = '', others = ''] = [problem.reasoning, problems.at(at - 1)?.reasoning];
    const texts = [steps, ...Object.values(FLAWS).map((spoil) => spoil(steps, others))];
    const replies = texts.map((text) => prompts.reply(text, problem.answer));
    const [sound, ...spoiled] = await judgeThinking(
      (request) => call('score', request),
      prompts.rubric(problem),
      replies,
    );
    wins.push(spoiled.map(({ thinking }) => (1 + Math.sign((sound?.thinking ?? 0) - thinking)) / 2));
  }
  return wins;
}
