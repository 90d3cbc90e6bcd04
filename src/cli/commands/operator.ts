import { readFileSync } from 'node:fs';
import { Option, type Command } from 'commander';
import { packagePath } from '../../system/package.ts';
import { useSmallHeap } from '../small-heap.ts';
import { wholeNumber } from '../whole-number.ts';

interface OperatorFlags {
  name: string;
  watchNamespace?: string[];
  imageRegistry?: string;
  imageTag?: string;
  imagePullPolicy: string;
  leaseSeconds: number;
  port?: number;
}

export function addOperatorCommands(program: Command): void {
  program
    .command('operator')
    .description('Run the operator: in a pod, or here on the current context of KUBECONFIG.')
    .option('--watch-namespace <names...>', 'serve only these namespaces (default: all)')
    .option('--image-registry <registry>', 'where the pso-operator and pso-engine images are (default: on the nodes)')
    .option('--image-tag <tag>', "the images' tag (default: this version)")
    .addOption(
      new Option('--image-pull-policy <policy>', 'as in a container')
        .choices(['Always', 'IfNotPresent', 'Never'])
        .default('IfNotPresent'),
    )
    .option(
      '--port <port>',
      'serve /metrics, /healthz and /readyz; outside a pod, on loopback only',
      wholeNumber(1, 65_535),
    )
    .option('--name <name>', 'replicas of the same name and namespace elect one leader', 'pso-operator')
    .option('--lease-seconds <seconds>', 'how long the others wait for a silent leader', wholeNumber(1, 65_535), 15)
    .addHelpText(
      'after',
      '\nExample:\n  kubectl apply -f crds/\n  pso operator --image-registry registry.example.com/team',
    )
    .action(runOperator);
}

async function runOperator(flags: OperatorFlags): Promise<void> {
  useSmallHeap(16);
  const { operate } = await import('../../operator/main.ts');
  const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string };
  const images = { registry: flags.imageRegistry, tag: flags.imageTag ?? version, pullPolicy: flags.imagePullPolicy };
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());
  await operate({ ...flags, namespaces: flags.watchNamespace ?? [], images }, stop.signal);
  // Kept-alive connections would hold the process open.
  process.exit();
}
