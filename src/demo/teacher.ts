/** The worked traces of demo://shapes. */
import type { Draw } from '../system/seed.ts';

/** The two colours that a question names, each with its count. */
export type Counts = [[string, number], [string, number]];

export function trace([[first, a], [second, b]]: Counts, total: number): string {
  return `${first}${a} ${second}${b} sum${total}`;
}

/** The counts in a trace, if `reasoning` is one. */
export function countsIn(reasoning: string): Counts | undefined {
  const [whole, first, a, second, b] = /^(red|green|blue)(\d) (red|green|blue)(\d) sum\d$/.exec(reasoning) ?? [];
  return whole
    ? ([
        [first, Number(a)],
        [second, Number(b)],
      ] as Counts)
    : undefined;
}

/** The teacher is flawed on purpose: it mostly copies the last count instead of adding, and sometimes slips by one. */
export function teachersTotal([[, a], [, b]]: Counts, draw: Draw): number {
  if (draw(100) < 55) return b;
  return draw(100) < 20 ? Math.abs(a + b + (draw(2) ? 1 : -1)) : a + b;
}
