import { Command } from 'commander';
import { addClusterCommands } from './commands/cluster.ts';
import { addInitCommands } from './commands/init.ts';
import { addReportCommands } from './commands/report.ts';
import { addOperatorCommands } from './commands/operator.ts';
import { addGradeCommands } from './commands/grade.ts';
import { addDataCommands } from './commands/data.ts';
import { addRunCommands } from './commands/run.ts';
import { addValidateCommands } from './commands/validate.ts';
import { ToolchainError } from '../../toolchain/provision.js';
import { codeOf, Failure } from '../system/errors.ts';
import { printable } from '../system/terminal.ts';

// Each file under commands/ declares its flags and imports its work only when run, which keeps start-up short.
const program = new Command('pso').description('Post-train vision-language models, on Kubernetes or on this machine.');

addInitCommands(program);
addValidateCommands(program);
addRunCommands(program);
addDataCommands(program);
addGradeCommands(program);
addOperatorCommands(program);
addReportCommands(program);
addClusterCommands(program);
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
  process.exit();
});

// Ctrl-C ends a `tee` too, and a run that is saving must not die of having nowhere to say so.
process.stderr.on('error', () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof Failure || error instanceof ToolchainError)) throw error;
  process.stderr.write(`pso: ${printable(error.message)}\n`);
  process.exitCode = 1;
}
