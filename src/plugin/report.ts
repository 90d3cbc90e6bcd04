/** `pso report` and `pso memory` for runs in a cluster. They run beside the data, which is too large to fetch. */
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, posix } from 'node:path';
import { RECORDS } from '../output/layout.ts';
import { report, savePage } from '../report/write.ts';
import { InputError } from '../system/errors.ts';
import { printable } from '../system/terminal.ts';
import { explain, Kubectl } from './kubectl.ts';
import { addressOf, outputOf } from './location.ts';
import type { MemoryOptions } from './memory.ts';
import { isPath, localOutput } from './target.ts';
import { copyOut } from './transfer.ts';
import { visit, type Visitor } from './visitor.ts';

const LIST_RECORDS = `cd "$1" 2>/dev/null || exit 0
for name in ${RECORDS.join(' ')}; do [ ! -e $name ] || echo $name; done`;

export async function remoteMemory(
  kubectl: Kubectl,
  run: string,
  problem: string | undefined,
  options: MemoryOptions,
): Promise<void> {
  const flags = [`--limit=${options.limit}`, ...(options.output ? [`--output=${options.output}`] : [])];
  await visitOutput(kubectl, run, async (visitor) => {
    const remote = visitor.stream([
      'pso',
      'memory',
      ...flags,
      '--',
      visitor.path,
      ...(problem === undefined ? [] : [problem]),
    ]);
    remote.stdout?.pipe(process.stdout, { end: false });
    const { stderr } = await remote.catch(explain);
    if (stderr) process.stderr.write(`${printable(String(stderr))}\n`);
  });
}

/** `report`, of any mix of folders and runs in the cluster. */
export async function reportAnywhere(runs: string[], flags: string[], output?: string): ReturnType<typeof report> {
  const remote = runs.filter((run) => !isPath(run) && !localOutput(run, flags));
  if (remote.length === 0) return report(runs, output);
  const kubectl = new Kubectl(flags);
  if (runs.length === 1) return fetchReport(kubectl, runs[0]!, output);
  const scratch = await mkdtemp(join(tmpdir(), 'pso-report-'));
  try {
    const copyOf = (run: string): string => (remote.includes(run) ? join(scratch, run) : run);
    for (const run of remote) await fetchRecords(kubectl, run, copyOf(run));
    return await report(runs.map(copyOf), output);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function fetchReport(
  kubectl: Kubectl,
  run: string,
  file = `${posix.basename(run)}-report.html`,
): ReturnType<typeof report> {
  return visitOutput(kubectl, run, async (visitor) => {
    const page = posix.join('/tmp', basename(file));
    const table = await visitor.sh('pso report --output "$2" "$1"', visitor.path, page);
    await savePage(file, await visitor.sh('cat "$1"', page));
    return { file, table: table && `${printable(table)}\n` };
  });
}

function fetchRecords(kubectl: Kubectl, run: string, to: string): Promise<void> {
  return visitOutput(kubectl, run, async (visitor, names) => {
    await mkdir(to, { recursive: true });
    // metrics.jsonl may be growing, and tar refuses a file that changes as it is read.
    await visitor.sh('cd "$1"; shift; cp "$@" /tmp', visitor.path, ...names);
    await copyOut(visitor, { from: '/tmp', names, to, bytes: 0 });
  });
}

async function visitOutput<Result>(
  kubectl: Kubectl,
  run: string,
  work: (visitor: Visitor, records: string[]) => Promise<Result>,
): Promise<Result> {
  const location = await outputOf(kubectl, run);
  return visit(kubectl, location, async (visitor) => {
    const records = await visitor.sh(LIST_RECORDS, visitor.path);
    if (!records) throw new InputError('NoOutput', `${addressOf(location)} holds no run's output.`);
    return work(visitor, records.split('\n'));
  });
}
