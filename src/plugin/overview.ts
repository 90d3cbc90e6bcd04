/** What `pso status` shows, of a resource or of an output folder. */
import type { Phase } from '../api/phase.ts';
import type { Cause } from '../api/status.ts';
import { percent } from '../report/format.ts';
import { duration } from '../system/duration.ts';
import { printable } from '../system/terminal.ts';

export interface PhaseOverview {
  name: Phase;
  state: 'Done' | 'Begun' | 'Running' | 'Waiting' | 'Suspended' | 'Failed';
  step?: number;
  totalSteps?: number;
  seconds?: number;
  secondsLeft?: number;
  reward?: number;
  accuracy?: number;
  rewardHistory?: number[];
  attempts?: number;
}

export interface Overview {
  name: string;
  /** Its namespace or its folder, in words. */
  place: string;
  phase: string;
  activity?: string;
  phases: PhaseOverview[];
  pods: { name: string; state: string; node?: string }[];
  obstacle?: Cause;
  lastFailure?: Cause;
  notices: Cause[];
  /** The commands that a user most likely wants next, a line each. */
  next?: string;
}

const MOST_PODS = 12;
const BARS = '▁▂▃▄▅▆▇█';

export function sparkline(values: number[]): string {
  const low = Math.min(...values);
  const span = Math.max(...values) - low || 1;
  return values.map((value) => BARS[Math.round(((value - low) / span) * (BARS.length - 1))]).join('');
}

export function render(overview: Overview): string {
  const { name, place, phase, activity, obstacle, lastFailure, next } = overview;
  const cause = (label: string, { reason, message }: Cause): string => `${label} (${reason}): ${message}`;
  const sections = [
    `${name} in ${place}: ${phase}${activity ? ` (${activity})` : ''}`,
    obstacle && cause(phase === 'Failed' ? 'Cause' : 'Obstacle', obstacle),
    columns(
      ['PHASE', 'STATE', 'RESTARTS', 'STEP', 'TIME', 'LEFT', 'ACCURACY', 'REWARD'],
      overview.phases.map(phaseRow),
    ),
    podTable(overview.pods),
    lastFailure && cause('Last failure', lastFailure),
    overview.notices.map((notice) => cause('Warning', notice)).join('\n'),
    next && `Next: ${next.replaceAll('\n', '\n      ')}`,
  ];
  return printable(sections.filter(Boolean).join('\n\n'));
}

/** A large gang would push the rest off the screen, so the pods that are not running come first and the table is cut. */
function podTable(pods: Overview['pods']): string {
  const sorted = pods.toSorted((a, b) => Number(a.state === 'Running') - Number(b.state === 'Running'));
  const rows = sorted.slice(0, MOST_PODS).map(({ name, state, node }) => [name, state, node ?? '']);
  const rest = pods.length > MOST_PODS ? `\nand ${pods.length - MOST_PODS} more` : '';
  return columns(['POD', 'STATE', 'NODE'], rows) + rest;
}

function phaseRow(phase: PhaseOverview): string[] {
  const shown = (value: number | undefined, format: (value: number) => string): string =>
    value === undefined ? '' : format(value);
  return [
    phase.name,
    phase.state,
    shown(phase.attempts, (attempts) => (attempts > 1 ? `${attempts - 1}` : '')),
    shown(phase.step, (step) => (phase.totalSteps ? `${step}/${phase.totalSteps}` : `${step}`)),
    shown(phase.seconds, duration),
    shown(phase.secondsLeft, duration),
    shown(phase.accuracy, (share) => `${percent(share)}${phase.name === 'Evaluating' ? ' greedy' : ''}`),
    shown(phase.reward, (reward) => `${reward.toFixed(2)} ${sparkline(phase.rewardHistory ?? [])}`),
  ];
}

/** A table in kubectl's style, without the columns that no row fills. */
function columns(head: string[], rows: string[][]): string {
  const filled = [...head.keys()].filter((column) => rows.some((row) => row[column]));
  const lines = [head, ...rows];
  const width = (column: number): number => Math.max(...lines.map((line) => line[column]!.length)) + 3;
  const line = (cells: string[]): string => filled.map((column) => cells[column]!.padEnd(width(column))).join('');
  return rows.length > 0 ? lines.map((cells) => line(cells).trimEnd()).join('\n') : '';
}
