/** Reads a dataset once, checks every selected row, and counts what it finds. */
import { hash } from 'node:crypto';
import { tmpdir } from 'node:os';
import { dirname, parse } from 'node:path';
import { pMapIterable } from 'p-map';
import type { DatasetSpec } from '../api/dataset.ts';
import { locatePath, type Places } from '../hub/locate.ts';
import { answerKind } from '../rewards/grade.ts';
import { draftOf } from './draft.ts';
import { Fields } from './fields.ts';
import type { Field } from './layouts.ts';
import type { Appender } from './pack.ts';
import { PictureFiles } from './pictures/load.ts';
import type { Limits } from './pictures/normalize.ts';
import { PictureStore } from './pictures/store.ts';
import type { Problem } from './problem.ts';
import type { DatasetReport, Unusable } from './report.ts';
import { excerpt, RowError } from './row.ts';
import { Selector, type Selected } from './select.ts';
import { openSource } from './source.ts';

const ROWS_IN_FLIGHT = 16;
const CHECK_BATCH = 256;
const LISTED_ROWS = 20;

export interface ScanOptions extends Limits {
  places: Places;
  /** Absent: train, or the only split. */
  defaultSplit?: string;
  /** `answer`: a reference that can be graded. `reasoning`: a worked trace, and any answer. */
  needs: 'answer' | 'reasoning';
  /** A further check, given rows in batches. A string is the cause that makes its row unusable. */
  check?(problems: Problem[]): Promise<(string | undefined)[]>;
  /** Given the rows read so far. */
  onProgress?(rows: number): void;
  /** Where pictures are kept. Absent: they are only checked. */
  pack?: Appender;
  /** Both are called in the dataset's order. */
  onProblem?(problem: Problem): void | Promise<void>;
  onUnusable?(row: Unusable): void;
}

type Outcome = Omit<Unusable, 'cause'> & ({ problem: Problem; kind: string } | { problem?: never; cause: string });

export async function scanDataset(spec: DatasetSpec, options: ScanOptions): Promise<DatasetReport> {
  const source = await openSource(spec, options.places, options.defaultSplit);
  const imageFolder = spec.imageFolder && locatePath(spec.imageFolder, options.places);
  await using files = source.files && new PictureFiles(source.files, imageFolder);
  const scratch = options.pack ? dirname(options.pack.path) : tmpdir();
  await using store = new PictureStore({ ...options, files, scratch });
  const selector = new Selector(source, spec, options.defaultSplit);
  const used = new Map<string, Field>();
  const layouts = new Set<string>();
  const tally = new Tally(options);
  const read = (selected: Selected): Promise<Outcome> => {
    layouts.add(selected.layout.name);
    return examine(selected, new Fields(selected.row, selected.layout, used), store, options.needs);
  };
  let batch: Outcome[] = [];
  for await (const outcome of pMapIterable(selector.rows(), read, { concurrency: ROWS_IN_FLIGHT })) {
    if (batch.push(outcome) < CHECK_BATCH) continue;
    await tally.add(batch);
    batch = [];
  }
  await tally.add(batch);
  const usedRoots = new Set([...used.keys()].map((column) => column.split('.')[0]));
  return {
    source: spec.source,
    revision: source.files?.revision,
    split: source.split ?? spec.split,
    otherSplits: source.otherSplits,
    files: source.sheets.length,
    layout: [...layouts].join(', '),
    columns: Object.fromEntries(used),
    unusedColumns: [...selector.columns].filter((column) => !usedRoots.has(column)),
    changedImages: store.changed,
    ...tally.counts,
  };
}

async function examine(
  selected: Selected,
  fields: Fields,
  store: PictureStore,
  needs: ScanOptions['needs'],
): Promise<Outcome> {
  const { sheet, row, layout } = selected;
  const where: Omit<Unusable, 'cause'> = { row: `${sheet.name} ${row.place}` };
  try {
    if (row.fault) throw new RowError(row.fault);
    where.id = fields.key('id') || undefined;
    const { pictures, ...draft } = draftOf(fields);
    if (layout.namedByFile) draft.extra = { ...draft.extra, file: parse(sheet.name).name };
    const images = pictures.length > 0 ? await store.images(pictures, selected) : [];
    const problem = { ...draft, images };
    return { ...where, problem, kind: kindOf(problem, needs) };
  } catch (error) {
    if (!(error instanceof RowError)) throw error;
    return { ...where, cause: error.message };
  }
}

function kindOf({ answer, choices, reasoning }: Problem, needs: ScanOptions['needs']): string {
  if (needs === 'reasoning' && !reasoning)
    throw new RowError('has no reasoning: name its column in columns.reasoning, or set coldStart.answerOnly');
  const kind = answerKind(answer, choices) ?? (needs === 'reasoning' ? 'ungraded' : undefined);
  if (!kind) throw new RowError(`has an answer that cannot be graded (${excerpt(answer)})`);
  return kind;
}

/** Takes outcomes in order: gives ids, runs the caller's check, hands rows on and counts them. */
class Tally {
  readonly counts = {
    usable: 0,
    skipped: 0,
    unusable: [] as Unusable[],
    images: 0,
    answerKinds: {} as Record<string, number>,
    withReasoning: 0,
  };
  readonly #options: ScanOptions;
  readonly #ids = new Map<string, number>();

  constructor(options: ScanOptions) {
    this.#options = options;
  }

  async add(batch: Outcome[]): Promise<void> {
    const problems = batch.flatMap(({ problem }) => problem ?? []);
    for (const problem of problems) problem.id = this.#unique(problem.id || contentId(problem));
    const causes = (problems.length > 0 && (await this.#options.check?.(problems))) || [];
    let checked = 0;
    for (const outcome of batch) {
      const cause = outcome.problem ? causes[checked++] : outcome.cause;
      if (cause !== undefined) this.#skip({ row: outcome.row, id: outcome.id, cause });
      else if (outcome.problem) await this.#keep(outcome.problem, outcome.kind);
    }
    this.#options.onProgress?.(this.counts.usable + this.counts.skipped);
  }

  /** The memory is keyed by id, so two rows must never share one. */
  #unique(id: string): string {
    const count = (this.#ids.get(id) ?? 0) + 1;
    this.#ids.set(id, count);
    return count === 1 ? id : this.#unique(`${id}#${count}`);
  }

  #keep(problem: Problem, kind: string): void | Promise<void> {
    const { counts } = this;
    counts.usable++;
    counts.images += problem.images.length;
    counts.answerKinds[kind] = (counts.answerKinds[kind] ?? 0) + 1;
    if (problem.reasoning) counts.withReasoning++;
    return this.#options.onProblem?.(problem);
  }

  #skip(row: Unusable): void {
    if (this.counts.skipped++ < LISTED_ROWS) this.counts.unusable.push(row);
    this.#options.onUnusable?.(row);
  }
}

/** For a row without an id: the same wherever the row is in its file, and whatever the file's format. */
function contentId({ question, choices, answer, images }: Problem): string {
  const content = [question, choices, answer, images.map(({ sha256 }) => sha256)];
  return hash('sha256', JSON.stringify(content), 'buffer').toString('hex', 0, 8);
}
