import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import type { Starter } from '../starter.ts';
import { codeOf, InputError, messageOf } from '../../system/errors.ts';
import { printable } from '../../system/terminal.ts';

const EXAMPLES = `
Examples:
  pso init geometry --dataset hiyouga/geometry3k --evaluation hiyouga/geometry3k
  pso init shop --model HuggingFaceTB/SmolVLM-256M-Instruct --dataset pvc://data/shop`;

export function addInitCommands(program: Command): void {
  program
    .command('init')
    .description('Write a commented starter file for a model and a dataset.')
    .argument('<name>', "the run's name")
    .requiredOption('--dataset <source>', 'a Hub id, a path, or pvc://claim/path')
    .option('--model <source>', 'likewise', 'Qwen/Qwen2.5-VL-3B-Instruct')
    .option('--evaluation <source>', 'held-out problems; of a dataset with splits, the test split is used')
    .option('-o, --output <file>', 'the file to write, or - for standard output (default: NAME.yaml)')
    .addHelpText('after', EXAMPLES)
    .action(init);
}

async function init(name: string, options: Omit<Starter, 'name'> & { output?: string }): Promise<void> {
  const [{ starter }, { checkManifest }, { parse }] = await Promise.all([
    import('../starter.ts'),
    import('../manifest.ts'),
    import('yaml'),
  ]);
  const text = starter({ ...options, name });
  checkManifest(parse(text));
  const file = options.output ?? `${name}.yaml`;
  if (file === '-') return void process.stdout.write(text);
  await writeFile(file, text, { flag: 'wx' }).catch((error: unknown) => {
    const why = codeOf(error) === 'EEXIST' ? 'it exists' : messageOf(error);
    throw new InputError('InvalidOutput', `cannot write ${file}: ${why}. Name another with --output.`);
  });
  process.stderr.write(`Wrote ${printable(file)}\n`);
}
