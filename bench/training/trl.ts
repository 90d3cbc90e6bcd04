import { execa } from 'execa';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { NO_SMALL_BLOCK_CACHES } from '../../src/plan/processes.ts';
import { GROUP_SIZE, KL_COEFFICIENT, learningRate, WARM_UP } from './shapes.ts';
import type { Workload } from './workload.ts';

export interface TrlRun {
  steps: { seconds: number; completionTokens: number }[];
  peakBytes: number;
}

/** The allocator settings that the engine gives itself. */
const MALLOC = {
  MALLOC_TRIM_THRESHOLD_: String(2 ** 30),
  MALLOC_MMAP_THRESHOLD_: String(2 ** 28),
};

/** The fastest that were found. On a GPU, TRL keeps no float32 weights, which is faster and less exact than pso. */
function fastest(gpu: boolean): { per_device_train_batch_size: number } & Record<string, unknown> {
  const common = { gradient_checkpointing: false, optim: 'adamw_torch_fused' };
  if (gpu) return { ...common, per_device_train_batch_size: 4, bf16: true, model_init_kwargs: { dtype: 'bfloat16' } };
  return { ...common, per_device_train_batch_size: 1, bf16: false, pad_to_multiple_of: null };
}

/** Returns the steps after the warm-up. `overrides` are fields of GRPOConfig. */
export async function runTrl(workload: Workload, overrides: object): Promise<TrlRun> {
  const { shape, folder, model, data } = workload;
  const tuning = { ...fastest(workload.gpu), ...overrides };
  const config = {
    output_dir: join(folder, 'trl'),
    // It runs the reference from the start, so one step warms it up.
    max_steps: workload.steps - WARM_UP + 1,
    num_generations: GROUP_SIZE,
    max_completion_length: shape.completionTokens[1],
    beta: KL_COEFFICIENT,
    learning_rate: learningRate(shape),
    gradient_accumulation_steps: (workload.prompts * GROUP_SIZE) / tuning.per_device_train_batch_size,
    ...tuning,
  };
  const result = join(folder, 'trl.json');
  await execa(workload.python, [join(import.meta.dirname, 'trl_side.py')], {
    input: JSON.stringify({ model, data, config, result, loraRank: shape.loraRank }),
    env: {
      ...MALLOC,
      GLIBC_TUNABLES: workload.gpu ? undefined : NO_SMALL_BLOCK_CACHES,
      HF_HUB_OFFLINE: '1',
      HF_HUB_DISABLE_PROGRESS_BARS: '1',
      HF_HUB_DISABLE_TELEMETRY: '1',
    },
    stdout: 'ignore',
    stderr: 'inherit',
  });
  const { steps, peakBytes } = JSON.parse(await readFile(result, 'utf8')) as TrlRun;
  return { steps: steps.slice(1), peakBytes };
}
