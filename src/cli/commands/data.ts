import { InvalidArgumentError, type Command } from 'commander';
import type { DatasetSpec } from '../../api/dataset.ts';
import type { Synthesis } from '../../synthesis/synthesize.ts';
import { InputError } from '../../system/errors.ts';
import { printable } from '../../system/terminal.ts';
import { wholeNumber } from '../whole-number.ts';

type Pair = [string, string];

interface SourceFlags extends Omit<DatasetSpec, 'source' | 'columns' | 'filter'> {
  columns?: Pair[];
  filter?: Pair[];
  reasoning?: boolean;
}

type SynthesisFlags = Omit<Synthesis, 'endpoint'> & { endpoint: string; model: string; timeout: number };

export function addDataCommands(program: Command): void {
  const data = program.command('data').description('Check, show and synthesize datasets.');

  withSource(data.command('check'))
    .description('Report the layout, rows, images and answer kinds, and each unusable row with its cause.')
    .option('--max-unusable-share <share>', 'fail past this share of unusable rows (default: 0.05)', Number)
    .addHelpText('after', examples('check'))
    .action(async (source: string, { reasoning, ...flags }: SourceFlags) => {
      const { checkDataset } = await import('../inspect-data.ts');
      await checkDataset(await specOf(source, flags), reasoning ? 'reasoning' : 'answer');
    });

  withSource(data.command('show'))
    .description('Print the usable rows as JSON Lines: id, question, choices, answer, images (SHA-256).')
    .addHelpText('after', examples('show'))
    .action(async (source: string, { reasoning, ...flags }: SourceFlags) => {
      const { showDataset } = await import('../inspect-data.ts');
      await showDataset(await specOf(source, flags), reasoning ? 'reasoning' : 'answer');
    });

  data
    .command('synthesize')
    .description("Make Praxis-VLM's text decision data with a model. Run again, it resumes.")
    .requiredOption('--endpoint <url>', 'an OpenAI-compatible base URL; its key is read from PSO_API_KEY', httpUrl)
    .requiredOption('--model <name>', "the model's name on that server")
    .requiredOption('--output <folder>', 'where train.jsonl and validation.jsonl go')
    .option('--train <rows>', 'training rows', wholeNumber(1, 200_000), 10_000)
    .option('--validation <rows>', 'validation rows', wholeNumber(0, 50_000), 1000)
    .option('--seeds <source>', 'example problems, as any dataset (default: ten that ship with pso)')
    .option('--seed <number>', 'varies the prompts and the sampling', wholeNumber(0, 2 ** 31), 0)
    .option('--batch-size <rows>', 'problems in one request', wholeNumber(1, 24), 10)
    .option('--concurrency <requests>', 'requests under way at once', wholeNumber(1, 256), 4)
    .option('--temperature <number>', 'sampling temperature', temperature, 1)
    .option('--max-tokens <tokens>', 'longest reply', wholeNumber(1, 1_000_000), 4096)
    .option('--timeout <seconds>', 'longest wait for one reply', wholeNumber(1, 86_400), 600)
    .option('--no-schema', 'for a server that refuses a JSON schema in response_format')
    .addHelpText(
      'after',
      `
Examples:
  PSO_API_KEY=... pso data synthesize --endpoint https://api.openai.com/v1 --model gpt-4o --output decisions
  pso data synthesize --endpoint http://localhost:8080/v1 --model local --output trial --train 90 --validation 10`,
    )
    .action(runSynthesis);
}

async function runSynthesis({ endpoint: url, model, timeout, ...flags }: SynthesisFlags): Promise<void> {
  const { synthesize } = await import('../../synthesis/synthesize.ts');
  const total = flags.train + flags.validation;
  const summary = await synthesize({
    ...flags,
    endpoint: { url, model, apiKey: process.env.PSO_API_KEY, timeoutSeconds: timeout },
    onProgress: (kept) =>
      process.stderr.write(`${Math.min(kept, total)} of ${total} rows${process.stderr.isTTY ? '\r' : '\n'}`),
  });
  process.stdout.write(`${printable(summary)}\n`);
}

function temperature(text: string): number {
  if (Number(text) >= 0 && Number(text) <= 2) return Number(text);
  throw new InvalidArgumentError('Give a number from 0 to 2.');
}

function httpUrl(text: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('Give a URL such as http://localhost:8080/v1.');
}

function withSource(command: Command): Command {
  return command
    .argument('<source>', 'a file, a folder, a Hub id or demo://shapes')
    .option('--split <name>', 'the split (default: train, or the only one)')
    .option('--config <name>', 'the configuration of a dataset that has several')
    .option('--revision <name>', 'a Hub branch, tag or commit')
    .option('--columns <field=column,...>', 'which column holds what', addColumns)
    .option('--filter <column=value,...>', 'keep rows with one of these values; repeatable', addFilter)
    .option('--limit <rows>', 'keep the first rows that pass the filter', wholeNumber(1, 100_000_000))
    .option('--image-folder <path>', "where picture paths start, if not in the dataset's folder")
    .option('--reasoning', 'require a worked trace in each row, as the cold start does');
}

const addColumns = (text: string, earlier: Pair[] = []): Pair[] => [...earlier, ...text.split(',').map(pair)];
const addFilter = (text: string, earlier: Pair[] = []): Pair[] => [...earlier, pair(text)];

function pair(text: string): Pair {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError('Write it as name=value.');
  return [name.trim(), value!];
}

async function specOf(source: string, { columns, filter = [], ...flags }: SourceFlags): Promise<DatasetSpec> {
  const { dataset } = await import('../../api/dataset.ts');
  const values = Array.from(
    Map.groupBy(filter, ([column]) => column),
    ([column, pairs]) => [column, pairs.flatMap(([, list]) => list.split(','))],
  );
  const spec = dataset.safeParse({
    source,
    ...flags,
    columns: columns && Object.fromEntries(columns),
    filter: Object.fromEntries(values) as unknown,
  });
  if (spec.success) return spec.data;
  const [{ path, message }] = spec.error.issues as [(typeof spec.error.issues)[0]];
  const fields =
    path[0] === 'columns' ? `. The fields are ${dataset.shape.columns.unwrap().keyof().options.join(', ')}` : '';
  throw new InputError('InvalidArgument', `${path.join('.')}: ${message}${fields}.`);
}

function examples(verb: string): string {
  return `
Examples:
  pso data ${verb} train.jsonl
  pso data ${verb} hiyouga/geometry3k --split test --limit 100
  pso data ${verb} quiz.csv --columns question=Text,answer=Key,images=Scan
  pso data ${verb} sophia.json --filter "problem_type=numerical,multiple choice"`;
}
