import logUpdate from 'log-update';
import { clusterOverview } from './cluster-overview.ts';
import { Kubectl } from './kubectl.ts';
import { localOverview } from './local-overview.ts';
import { render, type Overview } from './overview.ts';
import { poll } from './poll.ts';
import { localOutput } from './target.ts';
import { hasEnded } from './trainings.ts';

export interface StatusOptions {
  watch?: boolean;
  output?: 'json';
}

const REFRESH_MS = 2000;

/** Shows a run once, or until it ends. Watching a run fail is a failure. */
export async function showStatus(run: string, flags: string[], options: StatusOptions): Promise<void> {
  const layout = localOutput(run, flags);
  const show = screen(options);
  const read = (): Promise<Overview> => (layout ? localOverview(layout) : clusterOverview(new Kubectl(flags), run));
  for await (const overview of poll(read, REFRESH_MS)) {
    show(overview);
    if (options.watch && overview.phase === 'Failed') process.exitCode = 1;
    if (!options.watch || hasEnded(overview.phase)) return;
  }
}

/** A terminal is redrawn in place. A pipe gets each change, and JSON comes one line to a change. */
function screen({ watch, output }: StatusOptions): (overview: Overview) => void {
  if (watch && !output && process.stdout.rows > 0) return (overview) => logUpdate(render(overview));
  let shown = '';
  return (overview) => {
    const text = output ? JSON.stringify(overview, undefined, watch ? 0 : 2) : render(overview);
    const untimed = JSON.stringify(overview, (key, value: unknown) => (key === 'seconds' ? undefined : value));
    if (untimed !== shown) process.stdout.write(`${shown && !output ? '\n' : ''}${text}\n`);
    shown = untimed;
  };
}
