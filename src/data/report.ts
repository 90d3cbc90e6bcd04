import { MAX_UNUSABLE_SHARE, type DatasetSpec } from '../api/dataset.ts';
import { excerpt } from './row.ts';

export interface Unusable {
  /** The file and the place in it, such as "train.jsonl line 7". */
  row: string;
  /** The row's own id, if it has one. */
  id?: string;
  /** A clause: "has no answer". */
  cause: string;
}

export interface DatasetReport {
  source: string;
  /** The Hub commit. */
  revision?: string;
  split?: string;
  /** The source's splits that were not read. */
  otherSplits?: string[];
  files: number;
  /** Several are joined by commas, where files differ. */
  layout: string;
  /** What each column was used for, and the columns that were not. */
  columns: Record<string, string>;
  unusedColumns: string[];
  usable: number;
  skipped: number;
  /** The first of the skipped rows. */
  unusable: Unusable[];
  /** Pictures in the usable rows, and how many distinct ones had to be converted or scaled. */
  images: number;
  changedImages: number;
  answerKinds: Record<string, number>;
  /** Usable rows that have a worked trace. */
  withReasoning: number;
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export function describeRow({ row, id, cause }: Unusable): string {
  return `${row}${id ? ` (id ${excerpt(id, 40)})` : ''} ${cause}`;
}

/** One sentence, for a status or a log. */
export function summarize({ source, layout, usable, images, skipped, unusable: [first] }: DatasetReport): string {
  const head = `${excerpt(source, 120)} has ${counted(usable, 'usable row')} with ${counted(images, 'picture')} (${layout} layout)`;
  return first ? `${head}; ${skipped} skipped, first ${excerpt(describeRow(first), 300)}.` : `${head}.`;
}

/** Why the dataset cannot be used as it is, in under 1,000 characters. Undefined if it can. */
export function refusal(report: DatasetReport, spec: DatasetSpec): string | undefined {
  const { usable, skipped, unusable } = report;
  const share = spec.maxUnusableShare ?? MAX_UNUSABLE_SHARE;
  if (usable > 0 && skipped / (usable + skipped) <= share) return undefined;
  const total = counted(usable + skipped, 'row');
  // One row of each cause comes first, so that a rare cause is not hidden behind a common one.
  const byCause = [...Map.groupBy(unusable, ({ cause }) => cause.split(' ', 3).join(' ')).values()];
  const shown = [...new Set([...byCause.map(([first]) => first!), ...unusable])].slice(0, 3);
  return (
    `${skipped} of ${total} in ${excerpt(spec.source, 80)} cannot be used, and maxUnusableShare is ${share}: ` +
    `${shown.map((row) => excerpt(describeRow(row), 220)).join('; ')}.`
  );
}
