import type { Interval } from '../../output/summary.ts';
import { sum } from '../../system/mean.ts';

const Z_95 = 1.959964;

/** The unbiased estimate 1 − C(wrong, k) / C(samples, k), as a product that cannot overflow. */
export function passAt(k: number, samples: number, right: number): number {
  let allWrong = 1;
  for (let drawn = 0; drawn < k; drawn++) allWrong *= Math.max(samples - right - drawn, 0) / (samples - drawn);
  return 1 - allWrong;
}

/** The values of k to report. */
export function budgets(samples: number): number[] {
  const powers = Array.from({ length: Math.ceil(Math.log2(Math.max(samples, 1))) }, (_, power) => 2 ** power);
  return samples > 0 ? [...powers, samples] : [];
}

/**
 * A 95% interval for the mean of values from 0 to 1. On right-or-wrong values it is Agresti and Coull's.
 * About two imagined zeros and two ones keep it honest for few questions and for accuracy near 0 or 1.
 */
export function intervalOf(shares: (number | boolean)[]): Interval {
  const values = shares.map(Number);
  const imagined = Z_95 ** 2 / 2;
  const count = values.length + 2 * imagined;
  const centre = (sum(values) + imagined) / count;
  const variance = (sum(values.map((value) => value ** 2)) + imagined) / count - centre ** 2;
  const reach = Z_95 * Math.sqrt(variance / count);
  return [Math.max(centre - reach, 0), Math.min(centre + reach, 1)];
}

/** Items in fifths by `size`, smallest first. Items of one size stay together. */
export function quintiles<Item>(items: Item[], size: (item: Item) => number): Item[][] {
  const sorted = items.toSorted((a, b) => size(a) - size(b));
  const bounds = [1, 2, 3, 4, 5].map((fifth) => sorted[Math.ceil((sorted.length * fifth) / 5) - 1]);
  return [...Map.groupBy(sorted, (item) => bounds.findIndex((bound) => size(item) <= size(bound!))).values()];
}

/** Counts in equal bins from 0 to 1. */
export function histogram(values: number[], bins: number): number[] {
  const grouped = Map.groupBy(values, (value) => Math.min(Math.floor(value * bins), bins - 1));
  return Array.from({ length: bins }, (_, bin) => grouped.get(bin)?.length ?? 0);
}
