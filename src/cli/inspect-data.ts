/** `pso data check` and `pso data show`. */
import { once } from 'node:events';
import type { DatasetSpec } from '../api/dataset.ts';
import { scanLocally } from '../data/local.ts';
import type { Problem } from '../data/problem.ts';
import { counted, describeRow, refusal, type DatasetReport } from '../data/report.ts';
import { invalid } from '../data/row.ts';
import type { ScanOptions } from '../data/scan.ts';
import { printable } from '../system/terminal.ts';

/** Fails where Preparing would. */
export async function checkDataset(spec: DatasetSpec, needs: ScanOptions['needs']): Promise<void> {
  const print = (line: string): boolean => process.stdout.write(`${printable(line)}\n`);
  const report = await scanLocally(spec, {
    needs,
    onUnusable: (row) => print(describeRow(row)),
    onProgress: (rows) => process.stderr.isTTY && process.stderr.write(`${counted(rows, 'row')}\r`),
  });
  if (report.skipped > 0) print('');
  for (const [label, value] of Object.entries(facts(report))) if (value) print(label.padEnd(12) + value);
  const refused = refusal(report, spec);
  if (refused) throw invalid(refused);
}

function facts(report: DatasetReport): Record<string, string | undefined> {
  const byField = Map.groupBy(Object.keys(report.columns), (column) => report.columns[column]);
  const uses = Array.from(byField, ([field, columns]) => `${field}=${columns.join('+')}`);
  return {
    Source: `${report.source} (${counted(report.files, 'file')})`,
    Revision: report.revision,
    Split: report.split,
    'Not read': report.otherSplits?.map((split) => `${split} (check it with --split ${split})`).join(', '),
    Layout: report.layout,
    Columns: uses.join(', '),
    'Not used': report.unusedColumns.join(', '),
    Rows: `${report.usable} usable, ${report.skipped} unusable, ${report.withReasoning} with reasoning`,
    Images: `${report.images}, ${report.changedImages} to convert or scale down`,
    Answers: Object.entries(report.answerKinds)
      .map(([kind, count]) => `${count} ${kind}`)
      .join(', '),
  };
}

/** Fails only if there is nothing to show. */
export async function showDataset(spec: DatasetSpec, needs: ScanOptions['needs']): Promise<void> {
  const report = await scanLocally(spec, {
    needs,
    onUnusable: (row) => process.stderr.write(`Skipped: ${printable(describeRow(row))}\n`),
    async onProblem(problem) {
      if (!process.stdout.write(`${shown(problem)}\n`)) await once(process.stdout, 'drain');
    },
  });
  if (report.usable === 0) throw invalid(`${spec.source} has no usable row.`);
}

function shown({ id, question, choices = [], answer, images }: Problem): string {
  const line = JSON.stringify({ id, question, choices, answer, images: images.map(({ sha256 }) => sha256) });
  // JSON leaves these control characters as they are, and terminals act on them.
  return line.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}
