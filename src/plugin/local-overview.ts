import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Phase } from '../api/phase.ts';
import type { Layout } from '../output/layout.ts';
import { rewardHistory } from '../output/reward-history.ts';
import { phasesOf, stagesOf, stageSpec } from '../plan/phases.ts';
import { readRun, type Run } from '../report/run.ts';
import { warningsOf } from '../report/warnings.ts';
import { sum } from '../system/mean.ts';
import type { Overview, PhaseOverview } from './overview.ts';

export async function localOverview(layout: Layout): Promise<Overview> {
  const run = await readRun(layout);
  const phases: Phase[] = run.record ? phasesOf(run.record.recipe) : ['Preparing'];
  const reached = run.phase === 'Succeeded' ? phases.length : phases.indexOf(currentPhase(run, phases));
  // A folder cannot tell a run that is under way from one that was stopped.
  const current = run.phase === 'Failed' ? 'Failed' : 'Begun';
  return {
    name: run.record?.name ?? basename(resolve(layout.root)),
    place: `folder ${layout.root}`,
    phase: run.phase,
    phases: phases.map((name, index) => ({
      name,
      state: index < reached ? 'Done' : index === reached ? current : 'Waiting',
      ...figuresOf(run, name),
    })),
    pods: [],
    obstacle: run.message ? { reason: run.phase, message: run.message } : undefined,
    notices: warningsOf(run),
  };
}

/** A run that has failed no longer says where it was, but a stage that ended has left a model. */
function currentPhase({ phase, layout, record }: Run, phases: Phase[]): Phase {
  if (phase !== 'Failed' && phase !== 'Succeeded') return record ? phase : 'Preparing';
  const unfinished = record && stagesOf(record.recipe).find((stage) => !existsSync(layout.stage(stage, 'model')));
  return unfinished ?? phases.at(-1)!;
}

function figuresOf(run: Run, phase: Phase): Partial<PhaseOverview> {
  const steps = run.steps.filter((step) => step.phase === phase);
  const last = steps.at(-1);
  if (!last || !run.record) return {};
  return {
    step: last.step,
    totalSteps: stageSpec(run.record.recipe, last.phase).steps,
    seconds: sum(steps.map(({ seconds }) => seconds)),
    reward: last.reward,
    accuracy: last.accuracy,
    rewardHistory: rewardHistory(steps),
  };
}
