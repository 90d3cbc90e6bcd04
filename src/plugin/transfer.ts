import { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { SingleBar } from 'cli-progress';
import { execa, type ExecaError } from 'execa';
import prettyBytes from 'pretty-bytes';
import { Failure } from '../system/errors.ts';
import { explain, type Stream } from './kubectl.ts';
import type { Visitor } from './visitor.ts';

/** Below this, trying SPDY takes longer than it saves. */
const LARGE_BYTES = 50e6;
const SPDY = { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: process.env.KUBECTL_REMOTE_COMMAND_WEBSOCKETS ?? 'false' };
const SPDY_TRIAL_MS = 5000;

/** Files or folders to copy from one folder into another. Links are followed, as a Hub download is made of them. */
export interface Cargo {
  from: string;
  names: string[];
  to: string;
  bytes: number;
}

export async function copyIn(visitor: Visitor, { from, names, to, bytes }: Cargo): Promise<void> {
  const env = await transportFor(visitor, bytes);
  const local = tar(['--create', '--dereference', `--directory=${from}`, ...names.map(asPath)]);
  const remote = visitor.stream(['tar', '--extract', `--directory=${to}`], { env });
  await carry(local, remote, pipeline(local.stdout!, meter(bytes), remote.stdin!));
}

export async function copyOut(visitor: Visitor, { from, names, to, bytes }: Cargo): Promise<void> {
  const env = await transportFor(visitor, bytes);
  const flags = ['--dereference', '--hard-dereference', '--exclude=lost+found', `--directory=${from}`];
  const remote = visitor.stream(['tar', '--create', ...flags, ...names.map(asPath)], { env });
  const local = tar(['--extract', '--no-same-owner', '--no-same-permissions', `--directory=${to}`]);
  await carry(local, remote, pipeline(remote.stdout!, meter(bytes), local.stdin!));
}

/** The API server passes SPDY through at up to twice the rate at which it translates WebSockets, but proxies may not. */
async function transportFor(visitor: Visitor, bytes: number): Promise<Record<string, string>> {
  if (bytes < LARGE_BYTES) return {};
  const trial = visitor.stream(['true'], { env: SPDY, stdin: 'ignore', timeout: SPDY_TRIAL_MS, reject: false });
  return (await trial).failed ? {} : SPDY;
}

function tar(args: string[]): Stream {
  // macOS would add a ._ file for each one that has attributes.
  return execa('tar', ['--file=-', ...args], { buffer: { stdout: false }, env: { COPYFILE_DISABLE: '1' } });
}

/** To tar, a name that starts with - or @ is no file. */
function asPath(name: string): string {
  return `./${name}`;
}

/** Passes bytes on and, on a terminal, shows how many have gone by. */
function meter(total: number): Transform {
  const bar = new SingleBar({
    format: '{bar} {value} of {total}, {eta_formatted} left',
    formatValue: (value, _, kind) =>
      kind === 'value' || kind === 'total' ? prettyBytes(Math.min(value, total)) : `${value}`,
    clearOnComplete: true,
  });
  bar.start(total, 0);
  const counter = new Transform({
    transform(chunk: Buffer, _, next) {
      bar.increment(chunk.length);
      next(undefined, chunk);
    },
  });
  return counter.on('close', () => bar.stop());
}

/** Waits for both ends of a copy. Where one fails the other breaks off too, and the first to fail is the cause. */
async function carry(local: Stream, remote: Stream, piped: Promise<void>): Promise<void> {
  const ended = Promise.allSettled([local, remote, piped]);
  try {
    await Promise.all([local.catch(explainTar), remote.catch(explain)]);
  } finally {
    for (const end of [local, remote]) end.kill();
    await ended;
  }
}

function explainTar(cause: ExecaError): never {
  const [said] = String(cause.stderr ?? '').split('\n');
  const why = cause.code === 'ENOENT' ? 'it needs tar on PATH' : said || cause.shortMessage;
  throw new Failure('CopyFailed', `the copy failed: ${why}`, { cause });
}
