import { resolve } from 'node:path';
import { withOptions } from '../data/pose.ts';
import { FILES } from '../data/prepared.ts';
import { problem as problemRecord, type Problem } from '../data/problem.ts';
import { readMemory } from '../memory/stored.ts';
import { readJournal } from '../output/journal.ts';
import type { Layout } from '../output/layout.ts';
import type { MistakeRecord } from '../output/records.ts';
import { readRunRecord } from '../output/run-record.ts';
import { InputError } from '../system/errors.ts';
import { printable } from '../system/terminal.ts';

export interface MemoryOptions {
  limit: number;
  output?: 'json';
  image?: string;
}

/** One problem's remembered mistakes, or those of the first few problems that have any. */
export async function showMemory(layout: Layout, problem: string | undefined, options: MemoryOptions): Promise<void> {
  const seen = new Set<string>();
  const shown = new Set<string>();
  const memory = await readMemory(layout, (id) => {
    seen.add(id);
    if (problem === undefined ? shown.size < options.limit : id === problem) shown.add(id);
    return shown.has(id);
  });
  if (options.output) {
    process.stdout.write(`${JSON.stringify([...memory.values()].flat(), undefined, 2)}\n`);
    return;
  }
  if (seen.size === 0)
    throw new InputError('NoMemory', 'the memory is empty. It fills in Stage II, with algorithm: PSO.');
  if (memory.size === 0) {
    const some = seen.values().take(5).toArray().join(', ');
    throw new InputError('NoMemory', `no mistake is remembered for problem ${problem}. Some that have one: ${some}.`);
  }
  const problems = await findProblems(layout, new Set(memory.keys()));
  process.stdout.write(
    printable([...memory].map(([id, mistakes]) => describe(id, mistakes, problems.get(id))).join('\n')),
  );
  if (problem === undefined) process.stderr.write(`\n${memory.size} of ${seen.size} problems with mistakes shown.\n`);
}

/** Those that are in Stage II's prepared data, which a partial download lacks. */
async function findProblems(layout: Layout, ids: Set<string>): Promise<Map<string, Problem>> {
  const found = new Map<string, Problem>();
  const folder = (await readRunRecord(layout))?.training.StageII;
  if (!folder) return found;
  for await (const one of readJournal(resolve(layout.root, folder, FILES.problems), problemRecord)) {
    if (ids.has(one.id) && found.set(one.id, one).size === ids.size) break;
  }
  return found;
}

function describe(id: string, mistakes: MistakeRecord[], problem?: Problem): string {
  const asked = problem ? `${withOptions(problem)}\nAnswer: ${problem.answer}`.replace(/^/gm, '  ') : '';
  const entries = mistakes.map(
    ({ step, reward, text }) => `  Step ${step}, reward ${reward.toFixed(2)}\n${text.replace(/^/gm, '    ')}\n`,
  );
  return `Problem ${id}\n${asked && `${asked}\n`}${entries.join('')}`;
}
