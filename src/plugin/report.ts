import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { report, savePage } from '../report/write.ts';
import { printable } from '../system/terminal.ts';
import { explain, Kubectl } from './kubectl.ts';
import { isPath, localOutput } from './target.ts';
import { copyOut } from './transfer.ts';
import { visitOutput, type Target } from './visit-output.ts';

export interface ReportOptions {
  output?: string;
  image?: string;
}

/** `report`, of any mix of folders and runs in the cluster. */
export async function reportAnywhere(
  runs: string[],
  flags: string[],
  { output, image }: ReportOptions,
): ReturnType<typeof report> {
  const remote = runs.filter((run) => !isPath(run) && !localOutput(run, flags));
  if (remote.length === 0) return report(runs, output);
  const kubectl = new Kubectl(flags);
  if (runs.length === 1) return fetchReport(kubectl, { run: runs[0]!, image }, output);
  const scratch = await mkdtemp(join(tmpdir(), 'pso-report-'));
  try {
    const copyOf = (run: string): string => (remote.includes(run) ? join(scratch, run) : run);
    for (const run of remote) await fetchRecords(kubectl, { run, image }, copyOf(run));
    return await report(runs.map(copyOf), output);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function fetchReport(
  kubectl: Kubectl,
  target: Target,
  file = `${posix.basename(target.run)}-report.html`,
): ReturnType<typeof report> {
  return visitOutput(kubectl, target, async (visitor) => {
    const page = posix.join('/tmp', basename(file));
    const making = visitor.stream(['pso', 'report', '--output', page, visitor.path]);
    const [table, { stderr }] = await Promise.all([text(making.stdout!), making.catch(explain)]);
    await savePage(file, await visitor.sh('cat "$1"', page));
    return { file, table: printable(table), warnings: String(stderr).replace(/^Wrote .*/m, '') };
  });
}

function fetchRecords(kubectl: Kubectl, target: Target, to: string): Promise<void> {
  return visitOutput(kubectl, target, async (visitor, names) => {
    await mkdir(to, { recursive: true });
    // metrics.jsonl may be growing, and tar refuses a file that changes as it is read.
    await visitor.sh('cd "$1"; shift; cp "$@" /tmp', visitor.path, ...names);
    await copyOut(visitor, { from: '/tmp', names, to, bytes: 0 });
  });
}
