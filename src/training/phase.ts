import { constants, existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import type { RunRecord } from '../output/records.ts';
import { readOwnRecord } from '../output/run-record.ts';
import { Staging } from '../output/staging.ts';
import { readSummary } from '../output/summary.ts';
import { phasesOf, stagesOf } from '../plan/phases.ts';
import { writeReport } from '../report/write.ts';
import { until } from '../system/abort.ts';
import { InputError, messageOf } from '../system/errors.ts';
import { evaluateModels } from './evaluating.ts';
import { Interruption, type Attempt, type Run } from './run.ts';
import { trainStage } from './stage.ts';
import { updateSummary } from './summary.ts';

/** One attempt at the assigned phase. What is already done on the volume is not done again. */
export async function runPhase(given: Omit<Attempt, 'staging'>): Promise<RunRecord> {
  const { layout, spec, job } = given;
  const earlier = await readOwnRecord(layout, spec, Boolean(job.folders.claims));
  if (!earlier) assertUnused(given);
  if (earlier && (await readSummary(layout)).phase === 'Succeeded') return earlier;

  await using staging = await Staging.claim(layout);
  const attempt = { ...given, staging };
  await updateSummary(attempt, { phase: job.phase });
  try {
    const record = job.phase === 'Preparing' ? await prepare(attempt, earlier) : earlier;
    if (!record)
      throw new InputError(
        'OutputLost',
        `${layout.root} no longer holds what Preparing left. Apply the resource again.`,
      );
    await carryOut({ ...attempt, record });
    return record;
  } catch (error) {
    // The disk may be what failed, and the first error is the one to report.
    if (!(error instanceof Interruption))
      await updateSummary(attempt, { phase: 'Failed', message: messageOf(error) }).catch(() => undefined);
    throw error;
  }
}

/** The readers of datasets and pictures are loaded by no other phase, since they are large. */
async function prepare(attempt: Attempt, earlier?: RunRecord): Promise<RunRecord> {
  return until(attempt.stop, (await import('./preparing.ts')).prepare(attempt, earlier));
}

function assertUnused({ layout, job }: Omit<Attempt, 'staging'>): void {
  const started = job.phase !== 'Preparing' || existsSync(layout.folder('.staging'));
  const taken = started ? undefined : layout.reserved().find((path) => existsSync(path));
  if (taken) throw new InputError('OutputInUse', `${taken} exists and is not from a run. Use another output.`);
}

async function carryOut(run: Run): Promise<void> {
  const { spec, layout, job } = run;
  if (job.phase === 'Preparing') return run.tracker.notify(run.record.notices);
  if (job.phase !== 'Evaluating') await trainStage(run, job.phase);
  else if (spec.evaluation) await evaluateModels(run, spec.evaluation);
  if (job.phase !== phasesOf(spec).at(-1)) return writeReport(layout, job.phase);
  await publishModel(run);
  // Nothing runs once the summary says Succeeded, so the report goes first.
  await writeReport(layout, 'Succeeded');
  await updateSummary(run, { phase: 'Succeeded' });
}

async function publishModel({ spec, layout, staging }: Run): Promise<void> {
  const last = stagesOf(spec).at(-1);
  if (!last || existsSync(layout.folder('model'))) return;
  const draft = staging.draft();
  await cp(layout.stage(last, 'model'), draft, { recursive: true, mode: constants.COPYFILE_FICLONE });
  await staging.commit(draft, layout.folder('model'));
}
