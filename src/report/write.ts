import { basename, resolve } from 'node:path';
import { Layout } from '../output/layout.ts';
import type { Summary } from '../output/summary.ts';
import { InputError, messageOf } from '../system/errors.ts';
import { writeWhole } from '../system/file.ts';
import { printable } from '../system/terminal.ts';
import { comparisonPage } from './comparison-page.ts';
import { runPage } from './run-page.ts';
import { readRun } from './run.ts';
import { accuracyTable, comparisonLegend, comparisonTable, forTerminal } from './table.ts';
import { warningsOf } from './warnings.ts';

/** Writes report.html from whatever the output folder holds so far. */
export async function writeReport(layout: Layout, phase: Summary['phase']): Promise<void> {
  await writeWhole(layout.path('report.html'), await runPage({ ...(await readRun(layout)), phase }));
}

/** `pso report`: one run's page, or a comparison of several. Returns the page's path, and its table and warnings for the terminal. */
export async function report(
  folders: string[],
  output?: string,
): Promise<{ file: string; table: string; warnings: string }> {
  const runs = await Promise.all(folders.map((folder) => readRun(outputFolder(folder))));
  const only = runs.length === 1 ? runs[0] : undefined;
  const file = output ?? only?.layout.path('report.html') ?? 'comparison.html';
  // Also keeps a slip such as `--output run/summary.json` from destroying a result.
  if (!/\.html?$/i.test(file)) throw new InputError('InvalidOutput', `--output must name an .html file, not ${file}.`);

  const names = folders.map((folder) => basename(resolve(folder)));
  const labels = new Set(names).size === names.length ? names : folders;
  const labelled = runs.map((run, index) => ({ ...run, label: labels[index]! }));
  const content = await (only ? runPage(only) : comparisonPage(labelled));
  await savePage(file, content);
  return {
    file,
    warnings: (only ? warningsOf(only) : []).map(({ reason, message }) => `Warning (${reason}): ${message}\n`).join(''),
    table: only
      ? accuracyTable(only)
      : `${printable(comparisonLegend(runs))}\n${forTerminal(comparisonTable(labelled))}\n`,
  };
}

export async function savePage(file: string, content: string): Promise<void> {
  await writeWhole(file, content).catch((cause: unknown) => {
    throw new InputError('InvalidOutput', `Cannot write ${file}: ${messageOf(cause)}. Name another --output.`, {
      cause,
    });
  });
}

function outputFolder(folder: string): Layout {
  const layout = new Layout(folder);
  if (layout.holdsRun()) return layout;
  throw new InputError(
    'NotARun',
    `${folder} is not a run's output: it has no summary.json. Name a folder that \`pso run\` or \`pso download\` wrote.`,
  );
}
