/** From each row's marks to an evaluation's figures. */
import type { Accuracy, Evaluation } from '../../output/summary.ts';
import type { Thinking } from '../../rewards/thinking.ts';
import { mean, meansOf } from '../../system/mean.ts';
import type { Benchmark, Marked } from './benchmarks.ts';
import { budgets, histogram, intervalOf, passAt, quintiles } from './statistics.ts';

const THINKING_BINS = 20;

/** What is kept of a row once its texts are written out. */
export interface Marks extends Marked {
  question: number;
  tokens: number;
  truncated: boolean;
  /** Whether each sampled path was right. */
  sampled: boolean[];
  sampledTruncatedShare: number;
  majority: number;
  judgements: Thinking[];
  correctInWords: boolean | undefined;
  repeatedShare: number | undefined;
}

/** A question's rows: one, or under a circular rule one for each rotation. */
type Question = [Marks, ...Marks[]];

export function tally(rows: Marks[], benchmark: Benchmark, samples: number): Omit<Evaluation, 'model' | 'dataset'> {
  const questions = [...Map.groupBy(rows, (row) => row.question).values()] as Question[];
  return {
    benchmark: benchmark.name,
    ...accuracyOf(questions, samples),
    score: benchmark.score?.(rows),
    categories: byCategory(questions, samples),
    truncatedShare: mean(rows.map((row) => row.truncated)),
    sampledTruncatedShare: samples > 0 ? mean(rows.map((row) => row.sampledTruncatedShare)) : undefined,
    byLength: byLength(rows),
    thinking: thinkingOf(rows.flatMap((row) => row.judgements)),
    modality: modalityOf(rows.filter((row) => row.correctInWords !== undefined)),
    repeatedMistakes: repeatsOf(rows.flatMap((row) => row.repeatedShare ?? [])),
  };
}

function accuracyOf(questions: Question[], samples: number): Accuracy {
  const greedy = questions.map((rows) => rows.every((row) => row.correct));
  const rightCounts = questions.map(
    (rows) => rows[0].sampled.filter((_, at) => rows.every((r) => r.sampled[at])).length,
  );
  const passes = budgets(samples).map((k) => [k, rightCounts.map((right) => passAt(k, samples, right))] as const);
  const figures = {
    questions: questions.length,
    greedy: mean(greedy),
    passAt: Object.fromEntries(passes.map(([k, values]) => [k, mean(values)])),
  };
  const intervals = {
    greedy: intervalOf(greedy),
    passAt: Object.fromEntries(passes.map(([k, values]) => [k, intervalOf(values)])),
  };
  if (samples < 2) return { ...figures, intervals };

  const majority = questions.map((rows) => rows.reduce((chance, row) => chance * row.majority, 1));
  const gap = rightCounts.map((right) => Math.min(right, 1) - right / samples);
  return {
    ...figures,
    majority: mean(majority),
    gap: mean(gap),
    intervals: { ...intervals, majority: intervalOf(majority), gap: intervalOf(gap) },
  };
}

function byCategory(questions: Question[], samples: number): Evaluation['categories'] {
  const members = questions.flatMap((question) => question[0].categories.map((name) => ({ name, question })));
  return [...Map.groupBy(members, ({ name }) => name)]
    .map(([name, group]) => ({ name, group: group.map(({ question }) => question) }))
    .map(({ name, group }) => ({ name, ...accuracyOf(group, samples) }))
    .sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

function byLength(rows: Marks[]): Evaluation['byLength'] {
  return quintiles(rows, (row) => row.tokens).map((fifth) => ({
    minTokens: fifth[0]!.tokens,
    maxTokens: fifth.at(-1)!.tokens,
    paths: fifth.length,
    accuracy: mean(fifth.map((row) => row.correct)),
    interval: intervalOf(fifth.map((row) => row.correct)),
    truncatedShare: mean(fifth.map((row) => row.truncated)),
  }));
}

function thinkingOf(judgements: Thinking[]): Evaluation['thinking'] {
  if (judgements.length === 0) return undefined;
  const rewards = judgements.map(({ thinking }) => thinking);
  return {
    paths: rewards.length,
    mean: mean(rewards),
    criteria: meansOf(judgements.map(({ criteria }) => criteria)),
    histogram: histogram(rewards, THINKING_BINS),
  };
}

function modalityOf(rows: Marks[]): Evaluation['modality'] {
  if (rows.length === 0) return undefined;
  const picture = rows.map((row) => row.correct);
  const description = rows.map((row) => Boolean(row.correctInWords));
  return {
    rows: rows.length,
    picture: mean(picture),
    description: mean(description),
    intervals: { picture: intervalOf(picture), description: intervalOf(description) },
  };
}

function repeatsOf(shares: number[]): Evaluation['repeatedMistakes'] {
  return shares.length > 0 ? { rows: shares.length, rate: mean(shares), interval: intervalOf(shares) } : undefined;
}
