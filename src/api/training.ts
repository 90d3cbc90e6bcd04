import { z } from 'zod';
import { dataset } from './dataset.ts';
import { evaluation } from './evaluation.ts';
import { model } from './model.ts';
import { prompts } from './prompts.ts';
import { count, withRules } from './rule.ts';
import { coldStart, stageI, stageII } from './stages.ts';
import { workload } from './workload.ts';

export const GROUP = 'training.pso.dev';
export const VERSION = 'v1alpha1';
export const KIND = 'PSOTraining';

/** What decides a run's result. It cannot change once it has been prepared, and an output folder belongs to one recipe. */
export const recipe = z.object({
  model: model.describe('The model to start from.'),
  dataset: dataset.optional().describe('Training data for every phase that names none of its own.'),
  seed: count(0, 2_147_483_647).default(0).describe('Seeds data order, sampling and new weights.'),
  deterministic: z.boolean().default(false).describe('Repeat bit for bit, at some cost in speed.'),
  prompts: prompts.optional().describe('Replaces the built-in templates.'),
  coldStart: coldStart.optional().describe('Supervised fine-tuning on worked traces.'),
  stageI: stageI.optional().describe('GRPO.'),
  stageII: stageII.optional().describe('Online DPO with a thinking reward and a Negative Replay Memory.'),
  evaluation: evaluation.optional().describe("Scores the input model and each phase's model."),
});

const STAGES = ['coldStart', 'stageI', 'stageII'] as const;

export const spec = withRules(z.strictObject({ ...recipe.shape, ...workload }), [
  {
    cel: 'has(self.coldStart) || has(self.stageI) || has(self.stageII) || has(self.evaluation)',
    holds: (self) => Boolean(self.coldStart ?? self.stageI ?? self.stageII ?? self.evaluation),
    message: 'set at least one of coldStart, stageI, stageII and evaluation',
  },
  ...STAGES.map((stage) => ({
    cel: `!has(self.${stage}) || has(self.${stage}.dataset) || has(self.dataset)`,
    holds: (self: Recipe) => !self[stage] || Boolean(self[stage].dataset ?? self.dataset),
    message: `${stage} needs data: set dataset or ${stage}.dataset`,
  })),
  ...(['stageI', 'stageII'] as const).map((stage) => ({
    cel: `!self.deterministic || !has(self.${stage}) || self.${stage}.maxStaleness == 0`,
    holds: (self: Recipe) => !self.deterministic || !self[stage]?.maxStaleness,
    message: `a deterministic run needs ${stage}.maxStaleness: 0`,
  })),
  {
    cel:
      'self.rollout.replicas > 0 || !(has(self.stageI) || has(self.stageII) || has(self.evaluation)) || ' +
      '(self.learner.replicas == 1 && (!has(self.learner.gpus) || self.learner.gpus <= 1))',
    holds: ({ rollout, learner, stageI, stageII, evaluation }) =>
      rollout.replicas > 0 ||
      !(stageI ?? stageII ?? evaluation) ||
      (learner.replicas === 1 && (learner.gpus ?? 0) <= 1),
    message: 'a learner with several pods or GPUs cannot sample: set rollout.replicas to 1 or more',
  },
  {
    cel: "self.rollout.engine != 'vLLM' || self.rollout.replicas > 0",
    holds: ({ rollout }) => rollout.engine !== 'vLLM' || rollout.replicas > 0,
    message: 'vLLM runs in the rollout pods: set rollout.replicas to 1 or more',
  },
  {
    cel: "self.rollout.engine != 'vLLM' || !self.deterministic",
    holds: ({ rollout, deterministic }) => rollout.engine !== 'vLLM' || !deterministic,
    message: 'a deterministic run needs rollout.engine: Builtin',
  },
  {
    cel: "self.rollout.engine != 'vLLM' || !has(self.model.lora) || self.model.freezeVision",
    holds: (self) => self.rollout.engine !== 'vLLM' || !self.model.lora || self.model.freezeVision,
    message: 'vLLM leaves out adapters on the vision tower: set model.freezeVision, or use rollout.engine: Builtin',
  },
]);

export type Recipe = z.output<typeof recipe>;
export type Spec = z.output<typeof spec>;
