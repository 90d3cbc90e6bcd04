import { open } from 'node:fs/promises';
import { pMapIterable } from 'p-map';
import { datasetName, type EvaluationDataset, type EvaluationSpec } from '../../api/evaluation.ts';
import type { Problem, Problems } from '../../data/problem.ts';
import type { Path } from '../../engine/contract.ts';
import type { EvaluatedModel } from '../../output/records.ts';
import type { Evaluation } from '../../output/summary.ts';
import { finalAnswer } from '../../rewards/grade.ts';
import { isFinished } from '../../rewards/reply.ts';
import type { Thinking } from '../../rewards/thinking.ts';
import { mean } from '../../system/mean.ts';
import { seedOf } from '../../system/seed.ts';
import type { Sampling } from '../rollout.ts';
import { benchmarkOf, type Benchmark } from './benchmarks.ts';
import { inWords, rowsOf, type Row } from './questions.ts';
import { tally, type Marks } from './tally.ts';
import { majorityVote, repeatsOneOf, type Ballot } from './vote.ts';

/** Enough to fill the samplers' batches. With many samples a row, the limit on paths bounds memory. */
const ROWS_IN_FLIGHT = 256;
const PATHS_IN_FLIGHT = 4096;
/** Finished rows may wait behind a slow one, up to this many times the rows in flight. */
const WAITING = 4;
/** The judge reads this many of a row's sampled paths; more would sharpen the distribution very little. */
const JUDGED_PATHS = 8;

/** One model on one dataset. */
export interface Subject {
  model: EvaluatedModel;
  dataset: EvaluationDataset;
  problems: Problems;
  spec: EvaluationSpec;
  seed: number;
  /** A JSON Lines file to write every prediction to. */
  predictions?: string | undefined;
  sample(problem: Problem, sampling: Sampling): Promise<Path[]>;
  judge?: ((problem: Problem, paths: Path[]) => Promise<Thinking[]>) | undefined;
  /** The texts of the mistakes that Stage II stored for a problem. */
  remembered?: ((problemId: string) => string[]) | undefined;
  onProgress?: ((problemsDone: number) => void) | undefined;
}

interface Prediction extends Ballot, Partial<Thinking> {
  text: string;
  tokens: number;
  truncated: boolean;
}

interface Answered extends Row {
  greedy: Prediction;
  samples: Prediction[];
  /** The greedy path with the pictures put into words. */
  described: Prediction | undefined;
}

export async function evaluate(subject: Subject): Promise<Evaluation> {
  const { samples } = subject.spec;
  const benchmark = benchmarkOf(subject.dataset, subject.problems.at(0));
  await using file = subject.predictions ? await open(subject.predictions, 'w') : undefined;
  const concurrency = Math.min(ROWS_IN_FLIGHT, Math.ceil(PATHS_IN_FLIGHT / (samples + 1)));
  const answers = pMapIterable(rowsOf(subject.problems, benchmark), (row) => answer(row, subject, benchmark), {
    concurrency,
    backpressure: WAITING * concurrency,
  });

  const marks: Marks[] = [];
  for await (const answered of answers) {
    marks.push(mark(answered, benchmark, subject.remembered?.(answered.problem.id) ?? []));
    await file?.appendFile(`${JSON.stringify(predictionRecord(answered))}\n`);
    subject.onProgress?.(answered.problemsDone);
  }
  return { model: subject.model, dataset: datasetName(subject.dataset), ...tally(marks, benchmark, samples) };
}

/** Validation during training: one greedy path a row, and nothing else. */
export async function greedyAccuracy({ problems, spec, ...subject }: Subject): Promise<number> {
  const { greedy } = await evaluate({
    ...subject,
    problems: { size: problems.size, at: (index) => ({ ...problems.at(index), description: undefined }) },
    spec: { ...spec, samples: 0 },
    judge: undefined,
  });
  return greedy;
}

async function answer(row: Row, subject: Subject, benchmark: Benchmark): Promise<Answered> {
  const { problem } = row;
  const { samples: count, temperature, maxNewTokens } = subject.spec;
  // The seed leaves the model out, so that every model meets the same luck.
  const seed = seedOf(subject.seed, 'Evaluating', problem.id, problem.answer);
  const once = { count: 1, temperature: 0, maxNewTokens, seed };
  const worded = inWords(problem);
  const [greedy, sampled, described] = await Promise.all([
    subject.sample(problem, once),
    count > 0 ? subject.sample(problem, { count, temperature, maxNewTokens, seed }) : [],
    worded ? subject.sample(worded, once) : [],
  ]);
  const judged = count > 0 ? sampled.slice(0, JUDGED_PATHS) : greedy;
  const judgements = (await subject.judge?.(problem, judged)) ?? [];

  const predict = (path: Path): Prediction => {
    const { thinking, criteria } = judgements[judged.indexOf(path)] ?? {};
    return { ...read(path, problem, benchmark), thinking, criteria };
  };
  return { ...row, greedy: predict(greedy[0]!), samples: sampled.map(predict), described: described.map(predict)[0] };
}

function read({ text, tokens, truncated }: Path, problem: Problem, benchmark: Benchmark): Prediction {
  const finished = isFinished({ text, truncated });
  return {
    text,
    answer: finished ? finalAnswer(text, problem.choices) : undefined,
    correct: finished && benchmark.isRight(problem, text),
    tokens: tokens.length,
    truncated,
  };
}

function mark(answered: Answered, benchmark: Benchmark, mistakes: string[]): Marks {
  const { question, problem, greedy, samples, described } = answered;
  const paths = samples.length > 0 ? samples : [greedy];
  const repeats = repeatsOneOf(mistakes, problem.choices);
  return {
    question,
    categories: benchmark.categories(problem),
    picture: problem.extra?.image_path ?? problem.images[0]?.sha256 ?? problem.id,
    correct: greedy.correct,
    tokens: greedy.tokens,
    truncated: greedy.truncated,
    sampled: samples.map((path) => path.correct),
    sampledTruncatedShare: mean(samples.map((path) => path.truncated)),
    majority: majorityVote(samples),
    judgements: paths.flatMap(({ thinking, criteria = {} }) => (thinking === undefined ? [] : { thinking, criteria })),
    correctInWords: described?.correct,
    repeatedShare: mistakes.length > 0 ? mean(paths.map(repeats)) : undefined,
  };
}

function predictionRecord({ problem, greedy, samples, described }: Answered): object {
  const { id, question, choices, answer: reference, category } = problem;
  return { id, question, choices, reference, category, greedy, samples, described };
}
