/** A judge that cannot score is refused while preparing, not hours later at Stage II's first group. */
import { openDataset } from '../data/prepared.ts';
import { judges, phasesOf } from '../plan/phases.ts';
import { endpointJudge } from '../rewards/thinking-endpoint.ts';
import { judgeThinking, LABELS } from '../rewards/thinking.ts';
import { InputError } from '../system/errors.ts';
import type { PreparedData } from './prepare-data.ts';
import type { PreparedModel } from './prepare-model.ts';
import { Prompts } from './prompts.ts';
import type { Attempt } from './run.ts';

export async function checkLabels({ spec, crew }: Attempt, judge?: PreparedModel): Promise<void> {
  if (!judge || !phasesOf(spec).some((phase) => judges(spec, phase))) return;
  const { texts } = await crew.learner('measure', { ...judge.named, prompts: [], texts: LABELS });
  if (texts.every((tokens) => tokens === 1)) return;
  throw new InputError(
    'InvalidJudge',
    "The judge's tokenizer makes several tokens of a digit, so it cannot score in one. Name another in spec.stageII.judge, or set spec.stageII.thinkingWeight to 0.",
  );
}

/** An endpoint must be able to score a real row. */
export async function checkEndpoint({ spec, tracker }: Attempt, data?: PreparedData): Promise<void> {
  const endpoint = spec.stageII?.judge?.endpoint;
  if (!endpoint || !data) return;
  tracker.set({ activity: 'Trying the judge' });
  const problem = openDataset(data.folder).at(0);
  const prompts = new Prompts(spec);
  await judgeThinking(endpointJudge(endpoint), prompts.rubric(problem), [prompts.reply('I read the question.', '?')]);
}
