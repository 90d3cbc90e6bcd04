import type { DatasetSpec } from '../api/dataset.ts';
import { model } from '../api/model.ts';
import { localPlaces } from '../hub/locate.ts';
import type { DatasetReport } from './report.ts';
import { scanDataset, type ScanOptions } from './scan.ts';

/** With this machine's working folder, Hub cache and token, and the default pixel limit. */
export function scanLocally(spec: DatasetSpec, options: Partial<ScanOptions>): Promise<DatasetReport> {
  return scanDataset(spec, {
    places: localPlaces(process.cwd()),
    maxPixels: model.shape.maxPixels.parse(undefined),
    imageGrid: 1,
    needs: 'answer',
    ...options,
  });
}
