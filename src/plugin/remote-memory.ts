import { printable } from '../system/terminal.ts';
import { explain, type Kubectl } from './kubectl.ts';
import type { MemoryOptions } from './memory.ts';
import { visitOutput } from './visit-output.ts';

export async function remoteMemory(
  kubectl: Kubectl,
  run: string,
  problem: string | undefined,
  options: MemoryOptions,
): Promise<void> {
  const flags = [`--limit=${options.limit}`, ...(options.output ? [`--output=${options.output}`] : [])];
  await visitOutput(kubectl, { run, image: options.image }, async (visitor) => {
    const remote = visitor.stream([
      'pso',
      'memory',
      ...flags,
      '--',
      visitor.path,
      ...(problem === undefined ? [] : [problem]),
    ]);
    remote.stdout?.pipe(process.stdout, { end: false });
    const { stderr } = await remote.catch(explain);
    if (stderr) process.stderr.write(`${printable(String(stderr))}\n`);
  });
}
