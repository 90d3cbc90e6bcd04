/** Turns a spec's `source` into files on this machine. */
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import pMap from 'p-map';
import { notAClaimAddress, parseClaimAddress } from '../api/claim-address.ts';
import type { ModelSource } from '../api/model.ts';
import { InputError } from '../system/errors.ts';
import { hubCache } from './cache.ts';
import type { Repository } from './repository.ts';

export interface Places {
  /** Relative paths start here. */
  base: string;
  /** The Hub cache. */
  cache: string;
  /** `pvc://claim/path` is `<claims>/claim/path`. Absent outside a cluster. */
  claims?: string;
  hubToken?: string;
}

/** With this machine's Hub cache and token. */
export function localPlaces(base: string): Places {
  return { base, cache: hubCache(), hubToken: process.env.HF_TOKEN };
}

const HUB_ID = /^\w[\w.-]*\/\w[\w.-]*$/;
const FILE_NAME = /\.(parquet|jsonl?|ndjson|csv|tsv|txt|xlsx?|gz|zip|safetensors)$/i;
const MODEL_FILE = /^([^/]+\.(json|txt|model|tiktoken|jinja|py|safetensors)|additional_chat_templates\/[^/]+\.jinja)$/;
const LEFTOVER =
  /^(trainer_state|training_args|\w*_results|optimizer|scheduler|rng_state|consolidated|requirements)|\.(bin|h5|msgpack)\.index\.json$/;

/** A path that exists wins over a Hub id of the same spelling. */
export function isHubId(source: string, { base }: Places): boolean {
  return HUB_ID.test(source) && !FILE_NAME.test(source) && !existsSync(resolve(base, source));
}

export async function locate(
  type: 'model' | 'dataset',
  { source, revision }: ModelSource,
  places: Places,
): Promise<string | Repository> {
  if (!isHubId(source, places)) {
    const path = locatePath(source, places);
    if (revision)
      throw new InputError('InvalidSource', `${source} is a path, which has no revisions: remove revision.`);
    return path;
  }
  const { openRepository } = await import('./repository.ts');
  const token = places.hubToken?.trim();
  return openRepository({ type, name: source, revision: revision ?? 'main', cache: places.cache, token });
}

/** A path or `pvc://claim/path`, which must exist. */
export function locatePath(source: string, places: Places): string {
  const scheme = /^(\w+):\/\//.exec(source)?.[1];
  if (scheme && scheme !== 'pvc') {
    throw new InputError('InvalidSource', `${source} is not a Hub id (owner/name), a path or pvc://claim/path.`);
  }
  const path = scheme ? onClaim(source, places) : resolve(places.base, source.replace(/^~(?=\/)/, homedir()));
  if (existsSync(path)) return path;
  if (scheme || !places.claims) throw new InputError('SourceNotFound', `${scheme ? source : path} does not exist.`);
  const advice =
    'If it is on your machine, copy it with `kubectl pso upload` and give the pvc:// address that this prints.';
  throw new InputError('SourceNotFound', `${source} does not exist in the run's pods. ${advice}`);
}

function onClaim(source: string, { claims }: Places): string {
  if (!claims)
    throw new InputError(
      'InvalidSource',
      `${source} exists only in a cluster: give the path of a copy on this machine.`,
    );
  const address = parseClaimAddress(source);
  if (!address) throw new InputError('InvalidSource', notAClaimAddress(source));
  return join(claims, address.claim, address.path);
}

/** A folder that transformers can load, and the commit if it came from the Hub. */
export async function locateModel(model: ModelSource, places: Places): Promise<{ folder: string; revision?: string }> {
  const found = await locate('model', model, places);
  const notModel = (lack: string): Error => new InputError('InvalidModel', `${model.source} ${lack}.`);
  if (typeof found === 'string') {
    if (statSync(found).isDirectory() && existsSync(join(found, 'config.json'))) return { folder: found };
    throw notModel('is not a model: give the folder that holds config.json');
  }
  const needed = [...found.files.keys()].filter((path) => MODEL_FILE.test(path) && !LEFTOVER.test(path));
  if (!needed.includes('config.json')) throw notModel('has no config.json, so transformers cannot load it');
  if (!needed.some((path) => path.endsWith('.safetensors'))) {
    throw notModel('has no safetensors weights, and pickled weights are never loaded: convert them first');
  }
  await pMap(needed, (path) => found.fetch(path), { concurrency: 4 });
  return { folder: found.folder, revision: found.commit };
}
