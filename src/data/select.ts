/** `split`, `filter` and `limit`, applied to rows before anything else is done with them. */
import { NO_PICTURES, type DatasetSpec } from '../api/dataset.ts';
import type { Layout } from './layouts.ts';
import { cellAt, columnName, excerpt, invalid, textOf, type Row } from './row.ts';
import { withLayout, type Sheet, type Source } from './source.ts';
import { sameSplit, splitNamed } from './splits.ts';

export interface Selected {
  sheet: Sheet;
  row: Row;
  layout: Layout;
}

const MAX_NAMES = 200;
const listOf = (names: Iterable<string>): string => excerpt([...names].join(', '), 400);

export class Selector {
  /** Every column that some row had. */
  readonly columns = new Set<string>();
  readonly #spec: DatasetSpec;
  readonly #source: Source;
  readonly #defaultSplit?: string;
  readonly #filters: { column: string; wanted: string[]; seen: Set<string> }[];
  /** Columns that the spec names and no row has had yet. */
  readonly #unseen: Set<string>;
  readonly #splits = new Set<string>();

  constructor(source: Source, spec: DatasetSpec, defaultSplit?: string) {
    this.#spec = spec;
    this.#source = source;
    this.#defaultSplit = defaultSplit;
    this.#filters = Object.entries(spec.filter ?? {}).map(([column, values]) => ({
      column: columnName(column),
      wanted: values.map((value) => value.trim().toLowerCase()),
      seen: new Set(),
    }));
    this.#unseen = new Set([...Object.values(spec.columns ?? {}), ...Object.keys(spec.filter ?? {})].map(columnName));
    if (spec.columns?.images === NO_PICTURES) this.#unseen.delete(NO_PICTURES);
  }

  async *rows(): AsyncGenerator<Selected> {
    let count = 0;
    for await (const selected of this.#matching()) {
      if (count === this.#spec.limit) continue;
      yield selected;
      // A file sorted by split shows that it mixes them only past the limit.
      if (++count === this.#spec.limit && !this.#mustBeOneSplit()) break;
    }
    this.#checkEnd(count);
  }

  async *#matching(): AsyncGenerator<Selected> {
    for (const sheet of this.#source.sheets) {
      for await (const [row, layout] of withLayout(sheet, this.#spec)) {
        this.#note(row);
        if (row.fault || (this.#inSplit(row, sheet) && this.#passes(row))) yield { sheet, row, layout };
      }
    }
  }

  #note({ cells }: Row): void {
    if (this.columns.size < MAX_NAMES) for (const name of cells.keys()) this.columns.add(name);
    for (const name of this.#unseen) if (cellAt(cells, name) !== undefined) this.#unseen.delete(name);
  }

  #inSplit(row: Row, sheet: Sheet): boolean {
    const { split } = this.#spec;
    if (this.#source.split) return true;
    const own = textOf(row.cells.get('split'));
    if (own && this.#splits.size < MAX_NAMES) this.#splits.add(splitNamed(own) ?? own);
    if (split) return own ? sameSplit(own, split) : isWholeSplit(sheet, split);
    if (this.#mustBeOneSplit() && this.#mixesSplits()) {
      throw invalid(`${sheet.name} mixes the splits ${listOf(this.#splits)}: set split to one of them.`);
    }
    return true;
  }

  /** Whether a run reads rows that name their split, and has not said which it wants. */
  #mustBeOneSplit(): boolean {
    const { split, filter } = this.#spec;
    return Boolean(this.#defaultSplit) && !split && !filter?.split && this.#splits.size > 0;
  }

  /** Training on the held-out rows, or scoring the training rows, would look like progress. */
  #mixesSplits(): boolean {
    return this.#splits.has('train') && (this.#splits.has('test') || this.#splits.has('validation'));
  }

  #passes({ cells }: Row): boolean {
    return this.#filters.every(({ column, wanted, seen }) => {
      const value = textOf(cellAt(cells, column));
      if (seen.size < 20) seen.add(excerpt(value, 40));
      return wanted.includes(value.toLowerCase());
    });
  }

  #checkEnd(count: number): void {
    const { source, split } = this.#spec;
    if (this.columns.size === 0 && count === 0) throw invalid(`${source} has no rows.`);
    if (this.#unseen.size > 0) {
      throw invalid(`${source} has no column ${listOf(this.#unseen)}. Its columns are ${listOf(this.columns)}.`);
    }
    if (count > 0) return;
    const values = this.#filters
      .filter(({ seen }) => seen.size)
      .map(({ column, seen }) => `${column} holds ${listOf(seen)}`);
    if (values.length > 0) throw invalid(`No row of ${source} passes the filter: ${values.join('; ')}.`);
    throw invalid(`${source} has no rows in split ${split}: its split column holds ${listOf(this.#splits)}.`);
  }
}

/** A file with no split column is the split in its name, and otherwise train. */
function isWholeSplit({ name }: Sheet, split: string): true {
  const words = name.split(/[^a-z0-9]+/i);
  const named = words.some(splitNamed);
  if (words.some((word) => sameSplit(word, split)) || (!named && sameSplit(split, 'train'))) return true;
  throw invalid(
    `${name} has no split ${split}, in its name or in a column: remove split, or give the dataset's folder.`,
  );
}
