/** Tables of results, for the terminal and the page alike. */
import TerminalTable from 'cli-table3';
import type { Accuracy, Evaluation, Interval, Summary } from '../output/summary.ts';
import { printable } from '../system/terminal.ts';
import { points, range } from './format.ts';

/** `note` is an interval or a maximum, shown more quietly. */
export interface Cell {
  text: string;
  note?: string;
}

export interface Table {
  head: string[];
  /** How many leading columns are names. The rest are figures. */
  names: number;
  rows: (Cell | undefined)[][];
}

export type Column<Row> = [heading: string, cell: (row: Row) => Cell | undefined];

/** Columns that no row fills are left out. */
export function tableOf<Row>(rows: Row[], names: Record<string, (row: Row) => string>, figures: Column<Row>[]): Table {
  const columns = [
    ...Object.entries(names).map(([heading, name]): Column<Row> => [heading, (row) => ({ text: name(row) })]),
    ...figures.filter(([, cell]) => rows.some((row) => cell(row))),
  ];
  return {
    head: columns.map(([heading]) => heading),
    names: Object.keys(names).length,
    rows: rows.map((row) => columns.map(([, cell]) => cell(row))),
  };
}

export function share(value: number | undefined, interval?: Interval): Cell | undefined {
  return value === undefined ? undefined : { text: points(value), note: interval && range(interval) };
}

export function accuracyColumns(rows: Accuracy[]): Column<Accuracy>[] {
  const most = Math.max(1, ...rows.flatMap((row) => Object.keys(row.passAt).map(Number)));
  const pass = (k: number): Column<Accuracy> => [`pass@${k}`, (row) => share(row.passAt[k], row.intervals.passAt[k])];
  return [
    ['Greedy', (row) => share(row.greedy, row.intervals.greedy)],
    ...[...new Set([1, most])].map(pass),
    ['Majority', (row) => share(row.majority, row.intervals.majority)],
    ['Gap', (row) => share(row.gap, row.intervals.gap)],
  ];
}

function scoreCell({ score }: Evaluation): Cell | undefined {
  return score && { text: score.value.toFixed(1), note: `of ${score.maximum}` };
}

function evaluationColumns(rows: Evaluation[]): Column<Evaluation>[] {
  return [['Score', scoreCell], ...accuracyColumns(rows)];
}

export function modelsTable(evaluations: Evaluation[], more: Column<Evaluation>[] = []): Table {
  return tableOf(evaluations, { Model: (row) => row.model }, [...evaluationColumns(evaluations), ...more]);
}

/** A row for each model of each run, as in the papers' tables. A run with no evaluation yet shows its phase. */
export function comparisonTable(runs: (Summary & { label: string })[]): Table {
  const rows = runs.flatMap(({ label, phase, evaluations }) => {
    const models = [...Map.groupBy(evaluations, ({ model }) => model as string)];
    if (models.length === 0) models.push([`not evaluated (${phase})`, []]);
    return models.map(([model, results]) => ({ label, model, results }));
  });
  const datasets = Map.groupBy(
    runs.flatMap((run) => run.evaluations),
    ({ dataset }) => dataset,
  );
  const figures = [...datasets].flatMap(([dataset, all]) => {
    // With several datasets there is room only for each one's headline figure.
    const headline: Column<Evaluation> = [dataset, (row) => scoreCell(row) ?? share(row.greedy, row.intervals.greedy)];
    const columns = datasets.size > 1 ? [headline] : evaluationColumns(all);
    return columns.map(([heading, cell]): Column<(typeof rows)[number]> => [
      heading,
      ({ results }) => results.filter((result) => result.dataset === dataset).map(cell)[0],
    ]);
  });
  return tableOf(rows, { Run: (row) => row.label, Model: (row) => row.model }, figures);
}

export const LEGEND = 'Percent, with 95% intervals.';

/** What the figures of `comparisonTable` are. */
export function comparisonLegend(runs: Summary[]): string {
  const datasets = new Set(runs.flatMap(({ evaluations }) => evaluations.map(({ dataset }) => dataset)));
  const subject = datasets.size === 1 ? `On ${[...datasets].join()}` : "Greedy accuracy, or the benchmark's own score";
  return `${subject}. ${LEGEND}`;
}

export function forTerminal({ head, names, rows }: Table): string {
  const table = new TerminalTable({
    head: head.map(printable),
    colAligns: head.map((_, column) => (column < names ? 'left' : 'right')),
    style: { head: [], border: [], compact: true },
  });
  const text = (cell: Cell | undefined): string => (cell?.note ? `${cell.text} (${cell.note})` : (cell?.text ?? ''));
  table.push(...rows.map((row) => row.map((cell) => printable(text(cell)))));
  return table.toString();
}

/** The closing table of `pso run`: accuracy by phase, for each dataset. Empty when nothing was evaluated. */
export function accuracyTable({ evaluations }: Summary): string {
  return [...Map.groupBy(evaluations, ({ dataset }) => dataset)]
    .map(([dataset, results]) => {
      const gap = results.some((row) => row.gap !== undefined) ? ' Gap is the last pass@k less pass@1.' : '';
      const title = `${printable(dataset)}: ${results[0]?.questions} questions. ${LEGEND}${gap}`;
      return `${title}\n${forTerminal(modelsTable(results))}\n`;
    })
    .join('\n');
}
