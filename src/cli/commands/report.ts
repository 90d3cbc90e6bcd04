import type { Command } from 'commander';
import type { ReportOptions } from '../../plugin/report.ts';
import { printable } from '../../system/terminal.ts';
import { acceptKubectlFlags, PSO_IMAGE } from '../kubectl-flags.ts';

const EXAMPLES = `
Examples:
  pso report outputs/quickstart
  kubectl pso report geometry
  pso report outputs/pso outputs/pso-no-memory --output ablations.html`;

export function addReportCommands(program: Command): void {
  const command = program.command('report');
  const flags = acceptKubectlFlags(command);
  command
    .description("Write a run's report, finished or not, or compare several runs. Prints the table of accuracy.")
    .argument('<runs...>', 'output folders, names of PSOTrainings, or pvc://claim/name')
    .option(
      '-o, --output <file>',
      'the page to write (default: FOLDER/report.html, NAME-report.html, or comparison.html for several)',
    )
    .option(...PSO_IMAGE)
    .addHelpText('after', EXAMPLES)
    .action(async (runs: string[], options: ReportOptions) => {
      const { reportAnywhere } = await import('../../plugin/report.ts');
      const { file, table, warnings } = await reportAnywhere(runs, flags, options);
      process.stdout.write(table);
      process.stderr.write(printable(`${warnings}Wrote ${file}\n`));
    });
}
