import { mean } from '../system/mean.ts';
import type { StepRecord } from './records.ts';

const POINTS = 30;

/** A stage's rewards for a sparkline: the means of equal spans of its steps. */
export function rewardHistory(steps: readonly StepRecord[]): number[] {
  const rewards = steps.flatMap(({ reward }) => reward ?? []);
  const spans = Map.groupBy(rewards, (_, index) => Math.floor((index * POINTS) / rewards.length));
  return Array.from(spans.values(), (span) => mean(span));
}
