import type { Field, Layout } from './layouts.ts';
import { cellAt, keyOf, RowError, textOf, type Row } from './row.ts';

const MAX_TEXT = 1_000_000;

/** A row, seen through a layout. It notes which columns were used for what. */
export class Fields {
  readonly row: Row;
  readonly layout: Layout;
  readonly #used: Map<string, Field>;

  constructor(row: Row, layout: Layout, used: Map<string, Field>) {
    this.row = row;
    this.layout = layout;
    this.#used = used;
  }

  /** From the first of the field's columns that the row has and `accept` takes. */
  cell(field: Field, accept: (value: unknown, column: string) => boolean = () => true): unknown {
    for (const column of this.layout.columns[field]) {
      const value = cellAt(this.row.cells, column);
      if (value === undefined || !accept(value, column)) continue;
      this.use(column, field);
      return value;
    }
    return undefined;
  }

  text(field: Field): string {
    return bounded(textOf(this.cell(field)), field);
  }

  key(field: 'id' | 'answerIndex'): string {
    return keyOf(this.text(field));
  }

  use(column: string, field: Field): void {
    if (!this.#used.has(column)) this.#used.set(column, field);
  }
}

export function bounded(text: string, field: Field): string {
  if (text.length > MAX_TEXT) throw new RowError(`has over a million characters of ${field}`);
  return text;
}
