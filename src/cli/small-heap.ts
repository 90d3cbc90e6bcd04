/**
 * On a large machine V8 lets garbage grow to several times the live heap. That can be changed only as Node starts, so
 * this starts the command again, in the same process.
 */
export function useSmallHeap(youngMegabytes: number): void {
  const flags = [`--max-semi-space-size=${youngMegabytes}`, '--heap-growing-percent=50'];
  const { execPath, execArgv, argv } = process;
  if (flags.every((flag) => execArgv.includes(flag))) return;
  process.execve?.(execPath, [execPath, ...execArgv, ...flags, ...argv.slice(1)], process.env);
}
