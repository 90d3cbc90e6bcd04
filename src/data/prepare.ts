import { join } from 'node:path';
import { CLAIM_SCHEME } from '../api/claim-address.ts';
import type { DatasetSpec } from '../api/dataset.ts';
import { InputError } from '../system/errors.ts';
import { Appender } from './pack.ts';
import { FILES, offsetBytes } from './prepared.ts';
import { refusal, type DatasetReport } from './report.ts';
import { invalid } from './row.ts';
import { scanDataset, type ScanOptions } from './scan.ts';

export interface PrepareOptions extends Omit<ScanOptions, 'pack' | 'onProblem'> {
  /** The spec's field, such as spec.dataset, for messages. */
  field: string;
  /** An empty folder. It can be moved afterwards. */
  folder: string;
}

/** Checks every row and writes the usable ones for `openDataset`. Throws if too many are unusable. */
export async function prepareDataset(spec: DatasetSpec, options: PrepareOptions): Promise<DatasetReport> {
  using pack = new Appender(join(options.folder, FILES.pictures));
  using problems = new Appender(join(options.folder, FILES.problems));
  using offsets = new Appender(join(options.folder, FILES.offsets));
  offsets.append(offsetBytes(0));
  try {
    const report = await scanDataset(spec, {
      ...options,
      pack,
      onProblem(problem) {
        const images = problem.images.map((image) => ({ ...image, file: FILES.pictures }));
        problems.append(Buffer.from(`${JSON.stringify({ ...problem, images })}\n`));
        offsets.append(offsetBytes(problems.size));
      },
    });
    const refused = refusal(report, spec);
    if (refused) throw invalid(`${refused} ${howToList(report, spec, options)}`);
    await Promise.all([pack.flush(), problems.flush(), offsets.flush()]);
    return report;
  } catch (error) {
    throw error instanceof InputError ? new InputError(error.reason, `${options.field}: ${error.message}`) : error;
  }
}

function howToList({ split }: DatasetReport, { source }: DatasetSpec, { needs }: ScanOptions): string {
  const flags = `${split ? ` --split ${split}` : ''}${needs === 'reasoning' ? ' --reasoning' : ''}`;
  return `\`pso data check${flags}\` lists them all${source.startsWith(CLAIM_SCHEME) ? ', given your own copy' : ''}.`;
}
