import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import prettyBytes from 'pretty-bytes';
import { InputError, messageOf } from '../system/errors.ts';
import { sum } from '../system/mean.ts';
import type { Kubectl } from './kubectl.ts';
import { addressOf, below, parseLocation } from './location.ts';
import { copyIn } from './transfer.ts';
import { visit } from './visitor.ts';

export interface UploadOptions {
  size?: string;
  storageClass?: string;
  accessMode: string;
  force?: boolean;
  image?: string;
}

// The copy takes its place only once it is whole. What it replaces moves into the draft folder, and goes with the pod.
const COMMIT = `chmod -R u+rwX,g+rX "$1/new"
mkdir -p "$(dirname "$3")"
if [ "$4" = true ] && [ -e "$3" ]; then mv -T "$3" "$1/old"; fi
[ ! -e "$3" ] || { echo "something else was put there meanwhile" >&2; exit 1; }
mv -T "$1/new/$2" "$3"
sync -f "$3"`;

/** Copies a file or folder to a claim, which is created if need be, and returns its pvc:// address. */
export async function upload(
  kubectl: Kubectl,
  source: string,
  address: string,
  options: UploadOptions,
): Promise<string> {
  const local = resolve(source);
  const named = parseLocation(address);
  const location = named.path === '.' || address.endsWith('/') ? below(named, basename(local)) : named;
  const bytes = await sizeOf(local).catch((error: unknown) => {
    throw new InputError('InvalidSource', `cannot upload ${source}: ${messageOf(error)}`);
  });
  await ensureClaim(kubectl, location.claim, {
    size: `${Math.max(10, Math.ceil((2 * bytes) / 2 ** 30))}Gi`,
    ...options,
  });
  await visit(kubectl, { ...location, image: options.image, writable: true }, async (visitor) => {
    const taken = await visitor.sh('mkdir -p "$1/new"; [ ! -e "$2" ] || echo taken', visitor.draft, visitor.path);
    if (taken && !options.force) {
      throw new InputError(
        'AlreadyExists',
        `${addressOf(location)} exists. Choose another path, or replace it with --force.`,
      );
    }
    await copyIn(visitor, { from: dirname(local), names: [basename(local)], to: `${visitor.draft}/new`, bytes });
    await visitor.sh(COMMIT, visitor.draft, basename(local), visitor.path, String(options.force));
  });
  process.stderr.write(`Copied ${prettyBytes(bytes)}\n`);
  return addressOf(location);
}

async function sizeOf(path: string): Promise<number> {
  const found = await stat(path);
  if (!found.isDirectory()) return found.size;
  return sum(await Promise.all((await readdir(path)).map((name) => sizeOf(join(path, name)))));
}

async function ensureClaim(
  kubectl: Kubectl,
  name: string,
  { size, storageClass, accessMode }: UploadOptions,
): Promise<void> {
  if (await kubectl.find('persistentvolumeclaim', name)) return;
  const spec = {
    accessModes: [accessMode],
    storageClassName: storageClass,
    resources: { requests: { storage: size } },
  };
  await kubectl.text(['create', '--filename=-'], {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name },
    spec,
  });
  process.stderr.write(`Created claim ${name} (${size}, ${accessMode})\n`);
}
