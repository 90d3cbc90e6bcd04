import { existsSync } from 'node:fs';
import { mkdir, mkdtempDisposable, rename, type DisposableTempDir } from 'node:fs/promises';
import { dirname, join, posix, resolve } from 'node:path';
import { CLAIM_SCHEME } from '../api/claim-address.ts';
import { InputError, messageOf } from '../system/errors.ts';
import type { Kubectl } from './kubectl.ts';
import { addressOf, below, outputOf } from './location.ts';
import { copyOut } from './transfer.ts';
import { visit } from './visitor.ts';

export interface DownloadOptions {
  path?: string;
  image?: string;
}

const SIZE_OR_NEIGHBOURS = `if [ -e "$1" ]; then du --summarize --bytes --dereference "$1" | cut -f 1; exit; fi
folder=$1
until [ -d "$folder" ]; do folder=$(dirname "$folder"); done
echo "Beside it: $(ls -m -w 0 "$folder")"`;

/** Copies a run's model, another part of its output, or a pvc:// address to this machine, and returns where it is. */
export async function download(
  kubectl: Kubectl,
  run: string,
  given: string | undefined,
  options: DownloadOptions,
): Promise<string> {
  const isAddress = run.startsWith(CLAIM_SCHEME);
  const output = await outputOf(kubectl, run);
  const location = below(output, options.path ?? (isAddress ? '.' : 'model'));
  const part = posix.relative(output.path, location.path).replaceAll('/', '-') || 'output';
  const target = given ?? (isAddress ? posix.basename(addressOf(location)) : `${run}-${part}`);
  await using draft = await draftBeside(target);
  await visit(kubectl, { ...location, image: options.image ?? location.image }, async (visitor) => {
    const found = await visitor.sh(SIZE_OR_NEIGHBOURS, visitor.path);
    if (!/^\d+$/.test(found)) {
      const when =
        isAddress || options.path
          ? ''
          : ' A run has a final model once its last stage ends; --path takes an earlier one.';
      throw new InputError('NotFound', `there is nothing at ${addressOf(location)}.${when} ${found}`);
    }
    const name = posix.basename(visitor.path);
    await copyOut(visitor, { from: posix.dirname(visitor.path), names: [name], to: draft.path, bytes: Number(found) });
    await rename(join(draft.path, name), resolve(target));
  });
  return target;
}

/** The copy appears whole or not at all. */
async function draftBeside(target: string): Promise<DisposableTempDir> {
  if (existsSync(target))
    throw new InputError('AlreadyExists', `${target} exists. Name a path that does not, or remove it.`);
  try {
    await mkdir(dirname(resolve(target)), { recursive: true });
    return await mkdtempDisposable(`${resolve(target)}.partial-`);
  } catch (cause) {
    throw new InputError('InvalidOutput', `cannot write ${target}: ${messageOf(cause)}`, { cause });
  }
}
