/** The rows that a spec selects, from whatever its source is, each with its layout. */
import { basename } from 'node:path';
import { DEMO_DATASET, type DatasetSpec } from '../api/dataset.ts';
import type { Places } from '../hub/locate.ts';
import { locateDataset, type DatasetFiles } from './files.ts';
import { readRows } from './formats/read.ts';
import { recognise, type Layout } from './layouts.ts';
import { excerpt, invalid, isBlank, rowOf, type Cells, type Row } from './row.ts';
import { selectFiles } from './splits.ts';

/** Rows may leave out columns, so a file's layout is judged on this many. */
const HEAD_ROWS = 16;

/** One file of rows. */
export interface Sheet {
  name: string;
  rows(): AsyncIterable<Row>;
}

export interface Source {
  sheets: Sheet[];
  /** The split that the sheets are known to be. */
  split?: string;
  otherSplits?: string[];
  files?: DatasetFiles;
}

export async function openSource(spec: DatasetSpec, places: Places, defaultSplit?: string): Promise<Source> {
  if (spec.source.startsWith('demo://')) return demoSource(spec.source, spec.split ?? defaultSplit ?? 'train');
  const files = await locateDataset(spec, places);
  const { paths, ...splits } = await selectFiles(files, spec, defaultSplit);
  const recognises = (names: string[]): boolean => !!recognise(new Map(names.map((name) => [name, ''])), spec.columns);
  const sheets = paths.map((name) => ({
    name,
    async *rows() {
      yield* readRows(name, await files.fetch(name), recognises);
    },
  }));
  return { sheets, ...splits, files };
}

async function demoSource(name: string, split: string): Promise<Source> {
  const { shapeRows, shapeTextRows } = await import('../demo/shapes.ts');
  const make = { [DEMO_DATASET]: shapeRows, [`${DEMO_DATASET}-text`]: shapeTextRows }[name];
  if (!make) throw invalid(`There is no ${name}: the demo datasets are ${DEMO_DATASET} and ${DEMO_DATASET}-text.`);
  if (split !== 'train' && split !== 'test')
    throw invalid(`${name} has no split ${split}: set split to train or test.`);
  const rows = async function* (): AsyncGenerator<Row> {
    let count = 0;
    for await (const row of make(split)) yield rowOf(`row ${++count}`, row);
  };
  return { sheets: [{ name, rows }], split };
}

/** Throws, naming the columns that are there, if no layout fits. */
export async function* withLayout(sheet: Sheet, spec: DatasetSpec): AsyncGenerator<[Row, Layout]> {
  const head: Row[] = [];
  let layout: Layout | undefined;
  for await (const row of sheet.rows()) {
    if (layout) yield [row, layout];
    else if (head.push(row) === HEAD_ROWS) {
      const found = (layout = layoutOf(head, sheet, spec));
      yield* head.splice(0).map((early): [Row, Layout] => [early, found]);
    }
  }
  if (head.length === 0) return;
  const found = layoutOf(head, sheet, spec);
  yield* head.map((early): [Row, Layout] => [early, found]);
}

function layoutOf(head: Row[], sheet: Sheet, spec: DatasetSpec): Layout {
  const cells: Cells = new Map();
  for (const [name, value] of head.flatMap((row) => [...row.cells]))
    if (isBlank(cells.get(name))) cells.set(name, value);
  const layout = recognise(cells, spec.columns);
  if (layout) return layout;
  const [{ place, fault }] = head as [Row];
  if (cells.size === 0 && fault) throw invalid(`${sheet.name} has no readable rows: ${place} ${fault}.`);
  const advice = basename(spec.source) === sheet.name ? '' : ', or give the path of the file that holds the rows';
  throw invalid(
    `Found no question and answer among the columns of ${sheet.name} (${excerpt([...cells.keys()].join(', '), 400)}): ` +
      `name them in columns.question and columns.answer${advice}.`,
  );
}
