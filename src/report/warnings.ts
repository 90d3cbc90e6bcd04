import type { StepRecord } from '../output/records.ts';
import type { Notice } from '../plan/protocol.ts';
import { mean } from '../system/mean.ts';
import { percent } from './format.ts';
import type { Run } from './run.ts';

/** A symptom is judged on this many of the latest steps, so that one odd batch raises no alarm. */
export const WARNING_STEPS = 5;

/** The mean of a figure over the latest steps; NaN, which fails every comparison, unless all of them have it. */
type Recent = (figure: (record: StepRecord) => number | undefined) => number;
type Symptom = (recent: Recent, field: string) => string | false;

const SYMPTOMS: Record<string, Symptom> = {
  GroupsTied: (recent, field) => {
    const [tied, accuracy] = [recent((step) => step.tiedShare), recent((step) => step.accuracy)];
    const remedy =
      recent((step) => step.identicalShare) >= 0.5
        ? `Most groups repeat one path: raise ${field}.temperature.`
        : 'Check the references with `pso data show`, or in a new run add a spec.coldStart on worked reasoning, or take easier problems.';
    return (
      tied >= 0.95 &&
      accuracy < 0.9 &&
      `${percent(tied)} of groups give every path the same reward at ${percent(accuracy)} accuracy, so they teach nothing. ${remedy}`
    );
  },
  NoPairs: (recent) =>
    recent((step) => step.pairs) === 0 &&
    recent((step) => step.rewards?.format) < 0.5 &&
    'no group makes a pair, as only a well-formed reply can be chosen. Teach the format first, in Stage I or in a cold start on worked reasoning: answerOnly does not teach it.',
  RepliesTruncated: (recent, field) => {
    const truncated = recent((step) => step.truncatedShare);
    return truncated > 0.5 && `${percent(truncated)} of replies are cut off. Raise ${field}.maxNewTokens.`;
  },
  FormatCollapsed: (recent) => {
    const replayed = recent((step) => (step.memoryHitRate ? step.memoryFormatRate : undefined));
    return (
      replayed < 0.5 &&
      `only ${percent(replayed)} of replies are well-formed when mistakes are replayed. ` +
        'Reword spec.prompts.memory, or lower spec.stageII.memory.retrieve.'
    );
  },
  JudgeUniform: (recent) => {
    const thinking = recent((step) => step.rewards?.thinking);
    // Once every path is right and alike, one score for all of them is the right verdict.
    return (
      recent((step) => step.thinkingSpread) < 0.005 &&
      recent((step) => step.accuracy) < 0.9 &&
      `the judge gives nearly every path ${thinking.toFixed(2)}, so the thinking reward ranks nothing. ` +
        'Name another spec.stageII.judge, or set spec.stageII.thinkingWeight to 0.'
    );
  },
};

export const SYMPTOM_REASONS = Object.keys(SYMPTOMS);

/** What Preparing found, and the symptoms that each stage ended with. */
export function warningsOf({ record, steps }: Run): Notice[] {
  const stages = [...Map.groupBy(steps, (step) => step.phase).values()];
  return [...(record?.notices ?? []), ...stages.flatMap(learningWarnings)];
}

/** Why the phase of the last record is learning nothing, if it is not. */
export function learningWarnings(records: StepRecord[]): Notice[] {
  const phase = records.at(-1)?.phase;
  const latest = records.slice(-WARNING_STEPS).filter((record) => record.phase === phase);
  if (latest.length < WARNING_STEPS) return [];
  const recent: Recent = (figure) => mean(latest.map((record) => figure(record) ?? NaN));
  return Object.entries(SYMPTOMS).flatMap(([reason, symptom]) => {
    const found = symptom(recent, phase === 'StageI' ? 'spec.stageI' : 'spec.stageII');
    return found ? { reason, message: `In ${phase}, ${found}` } : [];
  });
}
