import { dirname } from 'node:path';
import type { Command } from 'commander';

export function addValidateCommands(program: Command): void {
  program
    .command('validate')
    .description('Check a PSOTraining offline, as the API server would, and estimate its GPU memory and volume.')
    .argument('<file>', 'a YAML or JSON manifest, or - for standard input')
    .option('--fetch', 'fetch the config.json of a model that is not on this machine, for the estimate')
    .addHelpText(
      'after',
      '\nExamples:\n  pso validate manifests/examples/quickstart.yaml\n  pso validate --fetch manifests/examples/pso.yaml',
    )
    .action(validate);
}

async function validate(file: string, { fetch = false }: { fetch?: boolean }): Promise<void> {
  const [{ readManifests }, { phasesOf }, { showEstimate }] = await Promise.all([
    import('../manifest.ts'),
    import('../../plan/phases.ts'),
    import('../../sizing/show.ts'),
  ]);
  for (const { metadata, spec } of await readManifests(file)) {
    process.stdout.write(`${metadata.name} is valid: ${phasesOf(spec).join(', ')}\n`);
    await showEstimate(spec, dirname(file), fetch);
  }
}
