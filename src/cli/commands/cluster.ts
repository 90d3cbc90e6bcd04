import { Option, type Command } from 'commander';
import type { Role } from '../../api/phase.ts';
import type { DownloadOptions } from '../../plugin/download.ts';
import type { Kubectl } from '../../plugin/kubectl.ts';
import type { LogOptions } from '../../plugin/logs.ts';
import type { MemoryOptions } from '../../plugin/memory.ts';
import type { StatusOptions } from '../../plugin/status.ts';
import type { UploadOptions } from '../../plugin/upload.ts';
import { printable } from '../../system/terminal.ts';
import { acceptKubectlFlags, PSO_IMAGE } from '../kubectl-flags.ts';
import { wholeNumber } from '../whole-number.ts';

// Not from the schema, whose library would slow every command's start.
const ROLES: Role[] = ['coordinator', 'rollout', 'reward', 'learner'];
const IMAGE = ['--image <image>', "runs beside the volume; needs sh and GNU tar (default: the operator's)"] as const;

export function addClusterCommands(program: Command): void {
  for (const add of [addStatus, addLogs, addSuspend, addResume, addMemory, addUpload, addDownload]) add(program);
}

function addStatus(program: Command): void {
  const { command, flags } = define(program, 'status', ['geometry --watch', 'outputs/quickstart']);
  command
    .description("Show a run's phases, progress and pods, and what holds it up.")
    .argument('<run>', 'a PSOTraining, or an output folder')
    .option('-w, --watch', 'keep showing it until it ends; exits 1 if it fails')
    .addOption(jsonOption())
    .action(async (run: string, options: StatusOptions) => {
      const { showStatus } = await import('../../plugin/status.ts');
      await showStatus(run, flags, options);
    });
}

function addLogs(program: Command): void {
  const { command, kubectl } = define(program, 'logs', ['geometry -f', 'geometry --role learner', 'geometry --failed']);
  command
    .description("Print the logs of a run's pods.")
    .argument('<name>', 'a PSOTraining')
    .addOption(new Option('-r, --role <role>', 'whose logs (default: coordinator)').choices(ROLES))
    .option('--failed', 'of the pod that failed last or, with --role, of that role in the same attempt')
    .option('-f, --follow', 'go on from pod to pod until the run ends')
    .option('--tail <lines>', "only each container's last lines", wholeNumber(0, 999_999_999))
    .action(async (name: string, options: LogOptions) => {
      const { showLogs } = await import('../../plugin/logs.ts');
      await showLogs(await kubectl(), name, options);
    });
}

function addSuspend(program: Command): void {
  const { command, kubectl } = define(program, 'suspend', ['geometry']);
  command
    .description('Save a run and free its pods.')
    .argument('<name>', 'a PSOTraining')
    .option('--no-wait', 'return before the pods are gone')
    .action(async (name: string, options: { wait: boolean }) => {
      const { suspend } = await import('../../plugin/suspend.ts');
      say(await suspend(await kubectl(), name, options));
    });
}

function addResume(program: Command): void {
  const { command, kubectl } = define(program, 'resume', ['geometry']);
  command
    .description('Go on with a suspended run, or try a failed one again from its last checkpoint.')
    .argument('<name>', 'a PSOTraining')
    .action(async (name: string) => {
      const { resume } = await import('../../plugin/suspend.ts');
      say(await resume(await kubectl(), name));
    });
}

function addMemory(program: Command): void {
  const { command, flags, kubectl } = define(program, 'memory', ['geometry', 'outputs/quickstart PROBLEM -o json']);
  command
    .description('Show the mistakes that Stage II remembers.')
    .argument('<run>', 'a PSOTraining, an output folder, or pvc://claim/name')
    .argument('[problem]', "a problem's id")
    .option('--limit <problems>', 'how many to show when none is named', wholeNumber(1, 999_999_999), 5)
    .option(...PSO_IMAGE)
    .addOption(jsonOption())
    .action(async (run: string, problem: string | undefined, options: MemoryOptions) => {
      const layout = (await import('../../plugin/target.ts')).localOutput(run, flags);
      if (layout) await (await import('../../plugin/memory.ts')).showMemory(layout, problem, options);
      else await (await import('../../plugin/remote-memory.ts')).remoteMemory(await kubectl(), run, problem, options);
    });
}

function addUpload(program: Command): void {
  const { command, kubectl } = define(program, 'upload', ['./shop pvc://data/shop', 'traces.jsonl pvc://data/']);
  command
    .description('Copy a dataset or model to a claim. Prints the address to use as its source.')
    .argument('<path>', 'a file or folder')
    .argument('<address>', 'pvc://claim/path; with no path, or one that ends in /, it keeps its name')
    .option('--force', 'replace what is there')
    .option('--size <size>', 'of the claim, if it has to be created (default: twice the data, and at least 10Gi)')
    .option('--storage-class <name>', "of that claim (default: the cluster's)")
    .addOption(
      new Option('--access-mode <mode>', 'of that claim')
        .choices(['ReadWriteOnce', 'ReadWriteMany'])
        .default('ReadWriteOnce'),
    )
    .option(...IMAGE)
    .action(async (path: string, address: string, options: UploadOptions) => {
      const { upload } = await import('../../plugin/upload.ts');
      say(await upload(await kubectl(), path, address, options));
    });
}

function addDownload(program: Command): void {
  const examples = ['geometry', 'geometry --path stage-i/model', 'geometry everything --path .', 'pvc://data/shop'];
  const { command, kubectl } = define(program, 'download', examples);
  command
    .description("Copy a run's model to this machine, also after its pods are gone. Prints where it is.")
    .argument('<run>', 'a PSOTraining, or pvc://claim/path')
    .argument('[destination]', 'a path that does not exist yet (default: NAME-model)')
    .option('--path <path>', "the part of the run's output to copy (default: model)")
    .option(...IMAGE)
    .action(async (run: string, destination: string | undefined, options: DownloadOptions) => {
      const { download } = await import('../../plugin/download.ts');
      say(await download(await kubectl(), run, destination, options));
    });
}

function define(
  program: Command,
  name: string,
  examples: string[],
): { command: Command; flags: string[]; kubectl: () => Promise<Kubectl> } {
  const lines = examples.map((example) => `  kubectl pso ${name} ${example}`);
  const command = program.command(name).addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
  const flags = acceptKubectlFlags(command);
  return { command, flags, kubectl: async () => new (await import('../../plugin/kubectl.ts')).Kubectl(flags) };
}

function jsonOption(): Option {
  return new Option('-o, --output <format>', 'for scripts').choices(['json']);
}

function say(line: string): void {
  process.stdout.write(`${printable(line)}\n`);
}
