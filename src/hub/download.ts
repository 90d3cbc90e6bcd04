import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pRetry from 'p-retry';
import { lock } from 'proper-lockfile';
import { codeOf } from '../system/errors.ts';
import { send } from '../system/http.ts';

export interface RemoteFile {
  path: string;
  size: number;
  /** SHA-256 of a large file, or git's SHA-1 of a small one. */
  hash: string;
}

/** Continues any earlier attempt. `target` appears only once the bytes match their hash. */
export async function download(
  url: string,
  token: string | undefined,
  file: RemoteFile,
  target: string,
): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  // The lock only saves two runs from fetching the same file. If it is lost, the hash still decides.
  const release = await pRetry(() => lock(target, { realpath: false, onCompromised: () => {} }), {
    retries: Infinity,
    minTimeout: 50,
    maxTimeout: 2000,
    shouldRetry: ({ error }) => codeOf(error) === 'ELOCKED',
  });
  try {
    if (existsSync(target)) return;
    const partial = `${target}.partial`;
    await complete(url, token, file, partial);
    if (statSync(partial).size < file.size) throw new Error('the download broke off');
    if ((await hashOf(partial, file)) !== file.hash) {
      await rm(partial);
      throw new Error('the bytes do not match their checksum');
    }
    await rename(partial, target);
  } finally {
    await release().catch(() => {});
  }
}

async function complete(url: string, token: string | undefined, file: RemoteFile, partial: string): Promise<void> {
  const held = statSync(partial, { throwIfNoEntry: false })?.size ?? 0;
  if (held > 0 && held >= file.size) return;
  const response = await send(url, {
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...(held > 0 && { range: `bytes=${held}-` }) },
  });
  const flags = response.status === 206 ? 'a' : 'w';
  await pipeline(response.body ?? [], createWriteStream(partial, { flags, flush: true }));
}

async function hashOf(path: string, { hash, size }: RemoteFile): Promise<string> {
  const digest = hash.length === 64 ? createHash('sha256') : createHash('sha1').update(`blob ${size}\0`);
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) digest.update(chunk as Buffer);
  return digest.digest('hex');
}
