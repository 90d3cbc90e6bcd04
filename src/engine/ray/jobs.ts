/** The Ray Jobs API. Not through `fetch`, whose headers make Ray take it for a browser and refuse it. */
import pRetry from 'p-retry';
import { z } from 'zod';
import { Failure, InputError, messageOf } from '../../system/errors.ts';

const TIMEOUT_MS = 30_000;
const RETRIES = 4;

const details = z.object({
  status: z.enum(['PENDING', 'RUNNING', 'STOPPED', 'SUCCEEDED', 'FAILED']),
  message: z.string().nullish(),
  error_type: z.string().nullish(),
});

export type JobDetails = z.output<typeof details>;

export interface Submission {
  submission_id: string;
  entrypoint: string;
  /** Ray shows this to anyone who may list jobs, so it holds no secret. */
  runtime_env?: { env_vars: Record<string, string> };
}

export const hasEnded = ({ status }: JobDetails): boolean => status !== 'PENDING' && status !== 'RUNNING';

export class RayJobs {
  readonly #address: string;
  readonly #token: string | undefined;

  constructor(address: string, token?: string) {
    this.#address = address.replace(/\/+$/, '');
    this.#token = token?.trim();
  }

  /** Starts the job once, however often this is called and whichever answers are lost. */
  async submit(job: Submission): Promise<void> {
    await this.#persist(async () => {
      if (await this.#send('GET', job.submission_id)) return;
      if (!(await this.#send('POST', '', job)))
        throw this.#invalid('has no Jobs API. Name the dashboard, on port 8265');
    });
  }

  /** Undefined if the cluster knows no such job. */
  get(id: string): Promise<JobDetails | undefined> {
    return this.#persist(async () => details.optional().parse(await this.#send('GET', id)));
  }

  async stop(id: string): Promise<void> {
    await this.#persist(() => this.#send('POST', `${id}/stop`));
  }

  /** Undefined for a 404. */
  async #send(method: 'GET' | 'POST', path: string, content?: object): Promise<unknown> {
    // Loaded here, as every coordinator imports this file and few call Ray.
    const { request } = await import('undici');
    const { statusCode, body } = await request(`${this.#address}/api/jobs/${path}`, {
      method,
      headers: { 'content-type': 'application/json', ...(this.#token && { authorization: `Bearer ${this.#token}` }) },
      body: content && JSON.stringify(content),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await body.text();
    if (statusCode === 401 || statusCode === 403) {
      const fault = this.#token ? 'refused the token' : 'wants a token';
      throw this.#invalid(`${fault}. Set spec.learner.ray.tokenSecret, or RAY_AUTH_TOKEN for \`pso run\``);
    }
    if (statusCode === 404) return undefined;
    if (statusCode !== 200) throw new Error(`HTTP ${statusCode}: ${lastLine(text)}`);
    return JSON.parse(text);
  }

  async #persist<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      const shouldRetry = ({ error }: { error: Error }): boolean => !(error instanceof Failure);
      return await pRetry(work, { retries: RETRIES, minTimeout: 250, shouldRetry });
    } catch (cause) {
      if (cause instanceof Failure) throw cause;
      const message = `spec.learner.ray.address: ${this.#address} does not answer as Ray does (${messageOf(cause)}). Check the address, and that the Ray cluster's NetworkPolicy lets the run's pods in.`;
      throw new Failure('RayUnreachable', message, { cause });
    }
  }

  #invalid(fault: string): InputError {
    return new InputError('InvalidRay', `spec.learner.ray.address: ${this.#address} ${fault}.`);
  }
}

export function lastLine(text: string): string {
  return text.trim().split('\n').at(-1)?.slice(0, 1000) ?? '';
}
