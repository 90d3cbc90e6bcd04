/** Workers that speak the engine's contract and only wait, so that all that is measured is the coordinator. */
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply, Request } from '../../src/engine/contract.ts';

export const GROUP_SIZE = 8;
export const TOKENS = 1024;

/** One decoding step takes this long, and longer for each path in the batch: 9.4 ms for 11 groups. */
const STEP_MS = 5;
const PATH_MS = 0.05;
const TICK_MS = 10;
/** Samplers finish taking weights at different moments within this time. */
const TAKE_MS = 200;

type Routes = Record<string, (request: IncomingMessage) => unknown>;

const IDLE: Reply<'status'> = { terminating: false, stalledSeconds: 0, busySeconds: {}, peakMemoryBytes: 0 };

const MODEL: Reply<'describe'> = {
  contextTokens: 8192,
  imageGrid: 1,
  promptEnding: '',
};

const GROUP = JSON.stringify({
  promptTokens: 600,
  paths: Array.from({ length: GROUP_SIZE }, (_, path) => ({
    tokens: Array.from({ length: TOKENS }, (_, at) => ((at + path) * 7919) % 151_000),
    logprobs: Array.from({ length: TOKENS }, (_, at) => Math.fround(-Math.abs(Math.sin(at + path)))),
    text: `<think>${'word '.repeat(800)}</think><answer>${path}</answer>`,
    truncated: false,
  })),
} satisfies Reply<'sample'>);

/** Every other group has only wrong paths, which Stage II remembers and replays. */
const SCORES = [0, 1].map((right) =>
  Array.from({ length: GROUP_SIZE }, (_, path) => {
    return { answer: path % 2 ? right : 0, format: 1, tag: 1, length: 1, custom: {}, thinking: path / GROUP_SIZE };
  }),
);

/** One step's sampling, from the moment that the learner has the weights ready. */
export class Round {
  readonly start = performance.now();
  lastSample = this.start;
  stepped = this.start;
  busyMs = 0;
  mostGroups = 0;
}

export class Simulation {
  readonly rounds: Round[] = [];

  get #round(): Round {
    return this.rounds.at(-1) as Round;
  }

  learner(): Promise<string> {
    const begin = (): object => (this.rounds.push(new Round()), {});
    return serve({
      describe: () => MODEL,
      measure,
      // The samplers have loaded by the time that a learner has.
      load: async (request) => (((await json(request)) as Request<'load'>).training ? sleep(1000).then(begin) : {}),
      publish: begin,
      accumulate: () => ({ tokens: 1 }),
      step: () => {
        this.#round.stepped = performance.now();
        return { gradNorm: 1, totals: { loss: 0, tokens: 1, kl: 0, clippedTokens: 0, mismatch: 0, margin: 0 } };
      },
      export: async (request) => {
        await mkdir(join(((await json(request)) as Request<'export'>).folder, 'model'));
        return {};
      },
    });
  }

  reward(): Promise<string> {
    let calls = 0;
    return serve({ reward: () => SCORES[calls++ % 2] ?? [] });
  }

  /** Like the engine, it decodes all its groups together, and one may join at any step. */
  sampler(share: number): Promise<string> {
    const groups = new Set<{ left: number; joined: number; done: () => void }>();
    const decode = async (): Promise<void> => {
      for (let before = performance.now(), now; groups.size > 0; before = now) {
        const stepMs = STEP_MS + PATH_MS * GROUP_SIZE * groups.size;
        await sleep(TICK_MS);
        now = performance.now();
        // This one process plays every worker, so it may wake long after a real sampler would have finished.
        const worked = Math.min(now - before, stepMs * Math.max(...[...groups].map(({ left }) => left)));
        this.#round.busyMs += worked;
        this.#round.lastSample = Math.max(this.#round.lastSample, before + worked);
        this.#round.mostGroups = Math.max(this.#round.mostGroups, groups.size);
        for (const group of groups) {
          group.left -= Math.max(0, before + worked - Math.max(before, group.joined)) / stepMs;
          if (group.left < 1e-6 && groups.delete(group)) group.done();
        }
      }
    };
    return serve({
      measure,
      take: () => sleep(share * TAKE_MS, { bytes: 0 }),
      sample: () =>
        new Promise((resolve) => {
          groups.add({ left: TOKENS, joined: performance.now(), done: () => resolve(GROUP) });
          if (groups.size === 1) void decode();
        }),
    });
  }
}

async function measure(request: IncomingMessage): Promise<Reply<'measure'>> {
  const { prompts, texts } = (await json(request)) as Request<'measure'>;
  return { prompts: prompts.map(() => 600), texts: texts.map(() => 1) };
}

async function serve(routes: Routes): Promise<string> {
  const answer = async (request: IncomingMessage): Promise<string> => {
    const verb = request.url?.slice(1) ?? '';
    const reply: unknown = await Promise.resolve(routes[verb]?.(request) ?? (verb === 'status' ? IDLE : {}));
    await finished(request.resume());
    return typeof reply === 'string' ? reply : JSON.stringify(reply);
  };
  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    answer(request).then(
      (body) => response.end(body),
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
