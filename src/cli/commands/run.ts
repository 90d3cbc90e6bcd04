import { dirname, join, resolve } from 'node:path';
import { isatty } from 'node:tty';
import type { Command } from 'commander';
import { useSmallHeap } from '../small-heap.ts';

/** A terminal and the launcher both pass on one Ctrl-C, so a signal counts as a second only after this long. */
const ECHO_MS = 500;

export function addRunCommands(program: Command): void {
  program
    .command('run')
    .summary('train on this machine, without a cluster')
    .description('Train on this machine, without a cluster. Ctrl-C saves; run it again to resume.')
    .argument('<file>', 'a PSOTraining; relative paths in it are relative to the file')
    .option('-o, --output <folder>', 'where the run is kept (default: outputs/<name>)')
    .addHelpText('after', '\nExample:\n  pso run training.yaml --output runs/first')
    .action(run);

  program.command('coordinator', { hidden: true }).action(async () => {
    const { coordinate } = await import('../../training/coordinator.ts');
    await coordinate();
  });
  program.command('reward-server', { hidden: true }).action(async () => {
    const { serveRewards } = await import('../../rewards/server.ts');
    process.on('SIGTERM', () => process.exit());
    serveRewards();
  });
  program.command('vllm-front', { hidden: true }).action(async () => {
    const { serveVllm } = await import('../../engine/vllm/front.ts');
    process.on('SIGTERM', () => process.exit());
    serveVllm();
  });
}

async function run(file: string, options: { output?: string }): Promise<void> {
  useSmallHeap(2);
  const { readManifest } = await import('../manifest.ts');
  const {
    metadata: { name },
    spec,
  } = await readManifest(file);
  const [{ runLocally }, { Display }, { showResult }] = await Promise.all([
    import('../../local/run.ts'),
    import('../../local/display.ts'),
    import('../../local/result.ts'),
  ]);

  const output = resolve(options.output ?? join('outputs', name));
  const display = new Display();
  const stop = stopOnSignal(() => display.say('Saving. Press Ctrl-C again to stop without saving.'));
  if (await runLocally({ name, spec, output, base: dirname(resolve(file)), display, stop })) return showResult(output);
  display.say(`Stopped. Run the same command to resume from ${output}.`);
  process.exitCode = 130;
}

function stopOnSignal(announce: () => void): AbortSignal {
  const controller = new AbortController();
  let first = Infinity;
  // Node undoes what nohup does, so a run that has no terminal ignores a hang-up by itself.
  const hasTerminal = [0, 1, 2].some(isatty);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      if (signal === 'SIGHUP' && !hasTerminal) return;
      if (performance.now() - first > ECHO_MS) process.exit(130);
      if (controller.signal.aborted) return;
      first = performance.now();
      controller.abort();
      announce();
    });
  }
  return controller.signal;
}
