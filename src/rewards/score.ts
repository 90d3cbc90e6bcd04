import pRetry from 'p-retry';
import { z } from 'zod';
import { customReward } from '../api/rewards.ts';
import { problem } from '../data/problem.ts';
import { Failure } from '../system/errors.ts';
import { grade } from './grade.ts';
import { isFinished, parseReply } from './reply.ts';
import { lengthReward, tagReward } from './shape.ts';
import { judgeThinking, rubric, type Judge, type Thinking } from './thinking.ts';

export const scoreRequest = z.object({
  problem,
  paths: z.array(z.object({ text: z.string(), truncated: z.boolean() })),
  custom: z.array(customReward),
  /** Absent: no thinking reward. */
  rubric: rubric.optional(),
  /** Absent: the judge is an engine. */
  endpoint: z.object({ url: z.string(), model: z.string() }).optional(),
});

/** A path's rewards, unweighted. */
export const score = z.object({
  answer: z.number(),
  format: z.number(),
  tag: z.number(),
  length: z.number(),
  custom: z.record(z.string(), z.number()),
  thinking: z.number().optional(),
  criteria: z.record(z.string(), z.number()).optional(),
});

export type ScoreRequest = z.output<typeof scoreRequest>;
export type Score = z.output<typeof score>;

/**
 * Every reward of one group. It runs in a reward pod, or in the coordinator where there is none. The clients of
 * endpoints are large, and loaded only by the runs that have one.
 */
export async function scoreGroup(request: ScoreRequest, engine: Judge): Promise<Score[]> {
  const { problem, paths, custom } = request;
  const texts = paths.map(({ text }) => text);
  const [thinking, customs] = await Promise.all([
    think(request, engine),
    Promise.all(custom.map(async (reward) => (await import('./custom.ts')).customScores(reward, problem, texts))),
  ]);
  return paths.map(({ text, truncated }, at) => ({
    answer: Number(
      isFinished({ text, truncated }) && grade({ reference: problem.answer, response: text, choices: problem.choices }),
    ),
    format: Number(!truncated && parseReply(text).wellFormed),
    tag: tagReward(text),
    length: lengthReward(text),
    custom: Object.fromEntries(custom.map(({ name }, which) => [name, customs[which]?.[at] ?? NaN])),
    ...thinking[at],
  }));
}

async function think({ rubric, endpoint, paths }: ScoreRequest, engine: Judge): Promise<Thinking[]> {
  if (!rubric) return [];
  const texts = paths.map(({ text }) => text);
  // The endpoint's client retries each request by itself.
  if (endpoint) return judgeThinking((await import('./thinking-endpoint.ts')).endpointJudge(endpoint), rubric, texts);
  return pRetry(() => judgeThinking(engine, rubric, texts), {
    retries: 2,
    minTimeout: 200,
    shouldRetry: ({ error }) => error instanceof Failure,
  });
}
