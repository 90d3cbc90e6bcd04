export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Booleans count as 0 and 1, which makes this a share. The mean of nothing is 0. */
export function mean(values: (number | boolean)[]): number {
  return values.length === 0 ? 0 : sum(values.map(Number)) / values.length;
}

/** The sample standard deviation. */
export function deviation(values: number[]): number {
  const centre = mean(values);
  return values.length < 2 ? 0 : Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1));
}

/** The mean of each key. */
export function meansOf(records: Record<string, number>[]): Record<string, number> {
  const keys = [...new Set(records.flatMap(Object.keys))];
  return Object.fromEntries(keys.map((key) => [key, mean(records.map((record) => record[key] ?? 0))]));
}
