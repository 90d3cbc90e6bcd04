export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** The median of three, to two decimals. */
export async function medianSeconds(work: (repeat: number) => Promise<unknown>): Promise<string> {
  const times: number[] = [];
  for (const repeat of [0, 1, 2]) times.push(await secondsOf(() => work(repeat)));
  return times.sort((a, b) => a - b)[1]!.toFixed(2);
}
