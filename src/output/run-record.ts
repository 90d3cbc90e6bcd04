import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Recipe } from '../api/training.ts';
import { InputError } from '../system/errors.ts';
import type { Layout } from './layout.ts';
import { FORMAT_VERSION, runRecord, type RunRecord } from './records.ts';

/** What Preparing recorded, if it has succeeded on this output. */
export async function readRunRecord(layout: Layout): Promise<RunRecord | undefined> {
  const file = layout.path('run.json');
  if (!existsSync(file)) return undefined;
  const stored = JSON.parse(await readFile(file, 'utf8')) as { formatVersion?: unknown };
  if (stored.formatVersion === FORMAT_VERSION) return runRecord.parse(stored);
  const found = JSON.stringify(stored.formatVersion);
  throw new InputError(
    'UnknownFormat',
    `${file} has format version ${found}, and this release reads ${FORMAT_VERSION}. Upgrade pso-operator.`,
  );
}

/** What an earlier run of `recipe` left on this output, if one has. An output that holds another recipe is refused. */
export async function readOwnRecord(layout: Layout, recipe: Recipe, inCluster = false): Promise<RunRecord | undefined> {
  const record = await readRunRecord(layout);
  const changed = record && firstDifference(record.recipe, recipe, 'spec');
  if (!changed) return record;
  throw new InputError(
    'OutputInUse',
    `${inCluster ? "The run's claim" : layout.root} holds a run with a different ${changed}. Restore that field to resume it, or start afresh under another metadata.name${inCluster ? '' : ' or --output'}.`,
  );
}

function firstDifference(a: unknown, b: unknown, path: string): string | undefined {
  if (isDeepStrictEqual(a, b)) return undefined;
  if (!(a instanceof Object && b instanceof Object)) return path;
  return [...Object.keys(a), ...Object.keys(b)]
    .map((key) => firstDifference(Reflect.get(a, key), Reflect.get(b, key), `${path}.${key}`))
    .find(Boolean);
}
