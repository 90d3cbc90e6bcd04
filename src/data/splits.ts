/** Which of a dataset's files hold the wanted configuration and split, by the Hub's conventions. */
import { readFile } from 'node:fs/promises';
import { basename, matchesGlob } from 'node:path';
import { z } from 'zod';
import type { DatasetSpec } from '../api/dataset.ts';
import type { DatasetFiles } from './files.ts';
import { isDataFile } from './formats/read.ts';
import { excerpt, invalid } from './row.ts';

const SPELLINGS = {
  train: ['train', 'training'],
  validation: ['validation', 'valid', 'val', 'dev'],
  test: ['test', 'testing', 'eval', 'evaluation'],
  testmini: ['testmini'],
};
const NOT_DATA = /^(dataset_infos?|dataset_dict|state|config|package|croissant)\.json$/;

const patterns = z.union([z.string().transform((one) => [one]), z.array(z.string())]);
const card = z.object({
  configs: z.array(
    z.object({
      config_name: z.coerce.string(),
      default: z.boolean().optional(),
      data_dir: z.string().optional(),
      data_files: z.union([patterns, z.array(z.object({ split: z.string(), path: patterns }))]).optional(),
    }),
  ),
});
type Config = z.output<typeof card>['configs'][number];

export interface Selection {
  paths: string[];
  /** Absent if the files' names say nothing of splits. A `split` column may then. */
  split?: string;
  otherSplits?: string[];
}

/** train, validation, test or testmini, if the word is a spelling of one. */
export function splitNamed(word: string): string | undefined {
  return Object.entries(SPELLINGS).find(([, spellings]) => spellings.includes(word.toLowerCase()))?.[0];
}

export function sameSplit(a: string, b: string): boolean {
  return (splitNamed(a) ?? a.toLowerCase()) === (splitNamed(b) ?? b.toLowerCase());
}

/** A dataset's only split needs no naming, except that a training split is never evaluated on unasked. */
function unaskedSplit(splits: Map<string, string[]>, defaultSplit: string): string {
  // Beside files that name no split, a lone test file is the held-out part and not the training set.
  const [only, ...others] = [...splits.keys()].filter((name) => name || defaultSplit === 'train');
  return only && others.length === 0 && !sameSplit(only, 'train') ? only : defaultSplit;
}

export async function selectFiles(files: DatasetFiles, spec: DatasetSpec, defaultSplit = 'train'): Promise<Selection> {
  if (files.only) {
    if (spec.config) throw invalid(`${spec.source} is one file, which has no configurations: remove config.`);
    return { paths: [files.only] };
  }
  const splits = await splitsOf(files, spec);
  const names = [...splits.keys()].filter(Boolean);
  const wanted = spec.split ?? unaskedSplit(splits, defaultSplit);
  const name = names.find((one) => one === wanted) ?? names.find((one) => sameSplit(one, wanted));
  if (name)
    return { paths: oneFormat(splits.get(name)!), split: name, otherSplits: names.filter((one) => one !== name) };
  const all = [...splits.values()].flat();
  const named = all.filter((path) => spec.split && hasWord(path, spec.split));
  if (named.length > 0) return { paths: oneFormat(named), split: spec.split };
  if (all.length === 0) throw invalid(`${spec.source} has no Parquet, JSON Lines, JSON, CSV or TSV file.`);
  if (names.length === 0) return { paths: oneFormat(all) };
  throw noSuchSplit(spec, wanted, splits);
}

function noSuchSplit({ source }: DatasetSpec, wanted: string, splits: Map<string, string[]>): Error {
  const names = excerpt([...splits.keys()].filter(Boolean).join(' or '), 300);
  const [unnamed] = splits.get('') ?? [];
  const example = unnamed ? `, such as ${excerpt(unnamed, 120)}` : '';
  return invalid(`${source} has no split ${wanted}: set split to ${names}, or name a file${example}.`);
}

/** Files by split. Those that name none are under ''. */
async function splitsOf(files: DatasetFiles, spec: DatasetSpec): Promise<Map<string, string[]>> {
  const paths = await files.list((path) => isDataFile(path) && !NOT_DATA.test(basename(path)));
  const matching = (globs: string[], folder = '.'): string[] =>
    paths.filter((path) => globs.some((glob) => matchesGlob(path, `${folder}/${glob}`.replace(/^(\.\/)+/, ''))));
  const config = chooseConfig(await configsOf(files), spec);
  if (!config && spec.config) {
    const inside = paths.filter((path) => path.split('/').slice(0, -1).includes(spec.config!));
    if (inside.length === 0) throw invalid(`${spec.source} has no configuration, or folder, named ${spec.config}.`);
    return Map.groupBy(inside, splitOf);
  }
  const declared = config?.data_files ?? ['**'];
  if (declared.every((one) => typeof one === 'string'))
    return Map.groupBy(matching(declared, config?.data_dir), splitOf);
  return new Map(declared.map(({ split, path }) => [split, matching(path, config?.data_dir)]));
}

async function configsOf(files: DatasetFiles): Promise<Config[]> {
  const readme = await readFile(await files.fetch('README.md'), 'utf8').catch(() => '');
  const [, front] = /^\uFEFF?---\r?\n(.*?)\r?\n---/s.exec(readme) ?? [];
  if (!front) return [];
  const { parseDocument } = await import('yaml');
  return card.safeParse(parseDocument(front).toJS()).data?.configs ?? [];
}

function chooseConfig(configs: Config[], { source, config }: DatasetSpec): Config | undefined {
  if (configs.length <= 1 && !config) return configs[0];
  const chosen = configs.find((one) =>
    config ? one.config_name === config : one.default === true || one.config_name === 'default',
  );
  if (chosen || configs.length === 0) return chosen;
  const names = excerpt(configs.map((one) => one.config_name).join(', '), 600);
  throw invalid(
    `${source} has ${config ? `no configuration ${config}` : 'several configurations'}: set config to one of ${names}.`,
  );
}

/** A shard's name, as in test_open-00000-of-00002, is taken whole; otherwise the last word that spells a split. */
function splitOf(path: string): string {
  const shard = /(?:^|\/)(\w+)-\d{5}-of-\d{5}[^/]*$/.exec(path)?.[1];
  if (shard && shard.split('_').some(splitNamed)) return shard;
  return (
    path
      .split(/[^a-z]+/i)
      .map(splitNamed)
      .findLast(Boolean) ?? ''
  );
}

function hasWord(path: string, word: string): boolean {
  return new RegExp(`(^|[^a-z0-9])${RegExp.escape(word)}[^a-z0-9]`, 'i').test(path);
}

/** The same rows are often published in two formats side by side. */
function oneFormat(paths: string[]): string[] {
  const copies = Map.groupBy(paths, (path) => path.replace(/\.\w+$/, ''));
  return Array.from(copies.values(), (same) => same.find((path) => path.endsWith('.parquet')) ?? same[0]!);
}
