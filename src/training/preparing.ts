import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { datasetName } from '../api/evaluation.ts';
import type { ModelSource } from '../api/model.ts';
import type { Stage } from '../api/phase.ts';
import { findOverlap } from '../data/overlap.ts';
import { counted, summarize } from '../data/report.ts';
import { memoryBytes } from '../memory/size.ts';
import { FORMAT_VERSION, type RunRecord } from '../output/records.ts';
import { judges, remembers, stageDataset, stageSpec, stagesOf } from '../plan/phases.ts';
import type { Notice } from '../plan/protocol.ts';
import { InputError } from '../system/errors.ts';
import { checkEndpoint, checkLabels } from './check-judge.ts';
import { DataPreparer, type PreparedData } from './prepare-data.ts';
import { prepareModel } from './prepare-model.ts';
import { checkRay } from './ray.ts';
import { checkRoom } from './room.ts';
import type { Attempt } from './run.ts';
import { Schedule } from './schedule.ts';

/** Fetches and pins the models and data, and checks every row, so that a typo costs no GPU time. */
export async function prepare(attempt: Attempt, earlier?: RunRecord): Promise<RunRecord> {
  const record = earlier ? await fetchAgain(attempt, earlier) : await prepareAfresh(attempt);
  await attempt.staging.writeJson(attempt.layout.path('run.json'), record);
  return record;
}

async function prepareAfresh(attempt: Attempt): Promise<RunRecord> {
  const { spec, job } = attempt;
  const model = await prepareModel(attempt, 'spec.model', spec.model);
  await checkRay(attempt, model.named);
  const ownJudge = judgeSource(attempt);
  const judge = ownJudge && (await prepareModel(attempt, 'spec.stageII.judge', ownJudge));
  const hostedJudge = spec.stageII?.judge?.endpoint ? undefined : (judge ?? model);
  await checkLabels(attempt, hostedJudge);
  const data = new DataPreparer(attempt, model, hostedJudge);
  const training = await trainingData(attempt, data);
  const evaluation = await evaluationData(attempt, data);
  const stageII = training.get('StageII');
  await checkEndpoint(attempt, stageII ?? evaluation[0]);
  await checkRoom(attempt, model, training);
  const memory = sizeMemory(attempt, stageII);

  const reports = [...data.prepared.values()].map(({ report }) => report);
  const pinned = [{ ...spec.model, revision: model.revision }, { ...ownJudge, revision: judge?.revision }, ...reports];
  return {
    formatVersion: FORMAT_VERSION,
    name: job.name,
    recipe: spec,
    model: model.stored,
    judge: judge?.stored,
    revisions: Object.fromEntries(
      pinned.flatMap(({ source, revision }) => (source && revision ? [[source, revision]] : [])),
    ),
    contextTokens: data.contextTokens,
    replyOpening: /<think>\s*$/.exec(model.promptEnding)?.[0] ?? '',
    training: Object.fromEntries([...training].map(([stage, { stored }]) => [stage, stored])),
    evaluation: evaluation.map(({ stored }) => stored),
    memoryBytes: memory.bytes,
    notices: [
      ...skippedRows([...data.prepared.values()]),
      ...overlaps([...training.values()], evaluation),
      ...memory.notices,
    ],
  };
}

/** The output may have moved to another machine, or the Hub cache been cleared. The same commits are fetched again. */
async function fetchAgain(attempt: Attempt, record: RunRecord): Promise<RunRecord> {
  const present = async (field: string, { source }: ModelSource, stored: string): Promise<string> =>
    // Only the Hub's listing can tell a whole model from one whose fetch was cut short.
    !record.revisions[source] && existsSync(resolve(attempt.layout.root, stored, 'config.json'))
      ? stored
      : (await prepareModel(attempt, field, { source, revision: record.revisions[source] })).stored;
  const judge = judgeSource(attempt);
  return {
    ...record,
    model: await present('spec.model', attempt.spec.model, record.model),
    judge: judge && record.judge && (await present('spec.stageII.judge', judge, record.judge)),
  };
}

function judgeSource({ spec }: Attempt): ModelSource | undefined {
  const { source, revision } = spec.stageII?.judge ?? {};
  return source ? { source, revision } : undefined;
}

async function trainingData({ spec }: Attempt, data: DataPreparer): Promise<Map<Stage, PreparedData>> {
  const prepared = new Map<Stage, PreparedData>();
  for (const stage of stagesOf(spec)) {
    const settings = stageSpec(spec, stage);
    const maxNewTokens = 'maxNewTokens' in settings ? settings.maxNewTokens : undefined;
    prepared.set(
      stage,
      await data.prepare({
        ...stageDataset(spec, stage),
        defaultSplit: 'train',
        maxNewTokens,
        judged: judges(spec, stage),
      }),
    );
  }
  return prepared;
}

async function evaluationData({ spec }: Attempt, data: DataPreparer): Promise<PreparedData[]> {
  const { datasets = [], maxNewTokens } = spec.evaluation ?? {};
  const twice = datasets.map(datasetName).find((name, at, names) => names.indexOf(name) < at);
  if (twice)
    throw new InputError(
      'InvalidDataset',
      `spec.evaluation.datasets has two sets called ${twice}. Give each its own name.`,
    );
  const prepared: PreparedData[] = [];
  for (const [index, dataset] of datasets.entries()) {
    prepared.push(
      await data.prepare({
        field: `spec.evaluation.datasets[${index}]`,
        dataset,
        defaultSplit: 'test',
        maxNewTokens,
        judged: judges(spec, 'Evaluating'),
      }),
    );
  }
  return prepared;
}

function sizeMemory({ spec }: Attempt, data?: PreparedData): { bytes: number; notices: Notice[] } {
  if (!data || !spec.stageII || !remembers(spec, 'StageII')) return { bytes: 0, notices: [] };
  const problems = data.report.usable;
  const { visits, steps } = new Schedule(spec, 'StageII', problems);
  const message = `Stage II's ${counted(steps, 'step')} take no problem twice, so no mistake is ever replayed. Train for more than one epoch of the ${problems} problems, or set a dataset limit.`;
  const idle = spec.stageII.memory.retrieve > 0 && visits <= problems;
  return { bytes: memoryBytes(spec.stageII, problems, visits), notices: idle ? [{ reason: 'NoReplay', message }] : [] };
}

function skippedRows(prepared: PreparedData[]): Notice[] {
  const lines = prepared
    .filter(({ report }) => report.skipped > 0)
    .map(({ field, report }) => `${field}: ${summarize(report)}`);
  return noticeOf('RowsSkipped', lines);
}

function overlaps(training: PreparedData[], evaluation: PreparedData[]): Notice[] {
  const lines = training.flatMap((train) =>
    evaluation.flatMap((test) => {
      const { count, ids } = findOverlap(train.folder, test.folder);
      return count > 0
        ? `${test.field} is not held out: it shares ${counted(count, 'row')} with ${train.field}, such as id ${ids[0]}.`
        : [];
    }),
  );
  return noticeOf('EvaluationOverlap', lines);
}

function noticeOf(reason: string, lines: string[]): Notice[] {
  return lines.length > 0 ? [{ reason, message: [...new Set(lines)].join(' ') }] : [];
}
