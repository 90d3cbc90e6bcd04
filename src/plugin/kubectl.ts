import { execa, type ExecaError, type Options, type ResultPromise } from 'execa';
import { Failure } from '../system/errors.ts';

export type Stream = ResultPromise<Options & { buffer: { stdout: false } }>;

/** The user's own kubectl, so that every kubeconfig, proxy and credential helper works as it does there. */
export class Kubectl {
  readonly #flags: string[];

  /** @param flags Such as `--namespace=team`, given to every call. */
  constructor(flags: string[]) {
    this.#flags = flags;
  }

  async text(args: string[], input?: object): Promise<string> {
    const options = { input: input && JSON.stringify(input), maxBuffer: 2 ** 30 };
    return (await execa('kubectl', [...this.#flags, ...args], options).catch(explain)).stdout;
  }

  /** An object, or undefined if there is none of that name. */
  async find<Found>(kind: string, name: string): Promise<Found | undefined> {
    const found = await this.text(['get', kind, '--ignore-not-found', '--output=json', '--', name]);
    return found ? (JSON.parse(found) as Found) : undefined;
  }

  async list<Item>(kind: string, ...flags: string[]): Promise<Item[]> {
    return (JSON.parse(await this.text(['get', kind, '--output=json', ...flags])) as { items: Item[] }).items;
  }

  /** A call whose output is read as it comes. Pass its rejection to `explain`. */
  stream(args: string[], options?: Options): Stream {
    return execa('kubectl', [...this.#flags, ...args], { ...options, buffer: { stdout: false } });
  }
}

export function explain(cause: unknown): never {
  const { code, stderr, exitCode, signal } = cause as ExecaError;
  if (code === 'ENOENT') throw new Failure('NoKubectl', 'this command needs kubectl on PATH.');
  // kubectl's own verdict comes last, after any lines that its libraries logged.
  const lines = String(stderr ?? '').split('\n');
  const said = lines.filter((line) => !/^[EWI]\d{4} |^command terminated with exit code/.test(line)).join('\n');
  // A command that ran in a pod has spoken for itself.
  if (said.startsWith('pso: ')) throw new Failure('CommandFailed', said.slice('pso: '.length), { cause });
  const unknownKind = said.includes(`doesn't have a resource type`);
  const advice = unknownKind ? '. Install the chart first, or choose another cluster with --context.' : '';
  // Not execa's own message, whose command line may hold a token.
  const why = said.replace(/^error: /, '') || `ended with ${signal ?? `exit code ${exitCode}`}`;
  throw new Failure('KubectlFailed', `kubectl: ${why}${advice}`, { cause });
}
