import type { Problem } from '../data/problem.ts';
import type { MistakeRecord, StepRecord } from '../output/records.ts';
import { deviation, mean, meansOf, sum } from '../system/mean.ts';
import type { Lesson } from './algorithm.ts';
import type { ScoredPath } from './reward.ts';

/** Rewards closer than this are equal: what is left is rounding, and dividing by it would blow up. */
export const TOLERANCE = 1e-6;

export type RewardedPath = ScoredPath & { reward: number };

export interface RewardedGroup {
  problem: Problem;
  promptTokens: number;
  paths: RewardedPath[];
  replayed?: MistakeRecord[];
}

export function spreadOf(paths: { reward: number }[]): number {
  const rewards = paths.map(({ reward }) => reward);
  return Math.max(...rewards) - Math.min(...rewards);
}

/** What a step's samples say about the policy, whichever algorithm learns from them. */
export function samplingFigures(groups: RewardedGroup[]): Partial<StepRecord> {
  const paths = groups.flatMap((group) => group.paths);
  const thinking = paths.flatMap((path) => path.thinking ?? []);
  const lengths = paths.map(({ tokens }) => tokens.length);
  const parts = paths.map(({ answer, format, tag, length, custom }) => ({ ...custom, answer, format, tag, length }));
  return {
    reward: mean(paths.map(({ reward }) => reward)),
    accuracy: mean(paths.map(({ answer }) => answer)),
    rewards: { ...meansOf(parts), ...(thinking.length > 0 && { thinking: mean(thinking) }) },
    ...(thinking.length > 0 && {
      criteria: meansOf(paths.map(({ criteria }) => criteria ?? {})),
      thinkingSpread: deviation(thinking),
    }),
    completionTokens: mean(lengths),
    truncatedShare: mean(paths.map(({ truncated }) => truncated)),
    tiedShare: mean(groups.map((group) => spreadOf(group.paths) < TOLERANCE)),
    identicalShare: mean(groups.map((group) => new Set(group.paths.map(({ text }) => text)).size === 1)),
    tokens: { prompt: sum(groups.map(({ promptTokens }) => promptTokens)), completion: sum(lengths) },
  };
}

export interface Pair {
  chosen: RewardedPath;
  rejected: RewardedPath;
}

/** The step's widest pair, for the report. */
export function widestExample(
  groups: (Pick<RewardedGroup, 'problem' | 'replayed'> & { pair?: Pair })[],
): Lesson['example'] {
  const gap = ({ pair }: { pair?: Pair }): number => (pair ? pair.chosen.reward - pair.rejected.reward : -1);
  const [widest] = groups.toSorted((a, b) => gap(b) - gap(a));
  if (!widest?.pair) return undefined;
  const shown = ({ text, reward, answer }: RewardedPath): { text: string; reward: number; correct: boolean } => ({
    text,
    reward,
    correct: answer === 1,
  });
  const mistakes = (widest.replayed ?? []).map(({ text, reward }) => ({ text, reward }));
  return {
    problem: widest.problem,
    chosen: shown(widest.pair.chosen),
    rejected: shown(widest.pair.rejected),
    mistakes,
  };
}
