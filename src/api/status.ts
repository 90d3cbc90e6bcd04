import { z } from 'zod';
import { phase } from './phase.ts';

const time = z.string().meta({ format: 'date-time' });

const cause = {
  reason: z.string().describe('One CamelCase word.'),
  message: z.string().describe('What happened, and what to do.'),
};

const condition = z.object({
  type: z.enum(['Running', 'Suspended', 'Complete', 'Failed']),
  status: z.enum(['True', 'False']),
  ...cause,
  observedGeneration: z.number().meta({ type: 'integer' }),
  lastTransitionTime: time,
});

const figures = {
  reward: z.number().optional().describe('Mean reward of the latest step.'),
  accuracy: z.number().optional().describe('Share of right answers in the latest step.'),
  rewardHistory: z.array(z.number()).optional().describe('The mean reward of up to 30 equal spans of the phase.'),
};

const progress = z.object({
  activity: z.string().describe('What the phase is doing now.'),
  step: z.number().describe('Steps done.'),
  totalSteps: z.number().describe('Steps in the phase.'),
  steps: z.string().optional().describe('Both, as in 12/200.'),
  ...figures,
  loss: z.number().optional().describe('Loss of the latest step.'),
  secondsLeft: z.number().optional().describe('Estimated time to the end of the phase.'),
  timeLeft: z.string().optional().describe('The same, as in 1h20m.'),
  checkpointStep: z.number().optional().describe('The step that a restart would resume from.'),
});

const phaseRecord = z.object({
  name: phase.describe('The phase.'),
  startTime: time.describe('When its first attempt began.'),
  completionTime: time.optional().describe('When it succeeded.'),
  attempts: z.int32().describe('Gangs made for it.'),
  failures: z.int32().describe('Crashes, which count against backoffLimit.'),
  ...figures,
  notices: z.array(z.object(cause)).optional().describe('The warnings that it ended with.'),
});

const attempt = z.object({
  phase: phase.describe('The phase that it runs.'),
  number: z.int32().describe('From 1 in each phase.'),
  generation: z.number().describe('Of the spec that its pods were made from.'),
  startTime: time.describe('When it began.'),
  replicas: z.record(z.string(), z.int32()).describe('Pods of each role.'),
  oneNode: z.boolean().describe('Whether a volume keeps its pods on one node.'),
  blockedSince: time.optional().describe('Since when some of its pods hold a node while others cannot start.'),
  runningSince: time.optional().describe('When all its pods ran.'),
  stopping: z.object(cause).optional().describe('Why it was asked to save and stop.'),
  replaced: z
    .record(z.string(), z.object({ times: z.int32(), notBefore: time }))
    .optional()
    .describe('Rollout and reward pods that were replaced alone.'),
});

export const status = z.object({
  observedGeneration: z.number().meta({ type: 'integer' }).optional().describe('The generation of the spec acted on.'),
  phase: z.enum(['Pending', ...phase.options, 'Succeeded', 'Suspended', 'Failed']).describe('Where the run is.'),
  conditions: z
    .array(condition)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] })
    .describe('Running, Suspended, Complete and Failed.'),
  obstacle: z.object(cause).optional().describe('What holds the run up now, or what made it fail.'),
  progress: progress.optional().describe('Of the current phase. It is written every few seconds at most.'),
  notices: z.array(z.object(cause)).optional().describe('Warnings from the current phase.'),
  phases: z.array(phaseRecord).describe('Each phase that has begun.'),
  attempt: attempt.optional().describe('The current gang of pods.'),
  lastFailure: z
    .object({
      ...cause,
      time: time.describe('When it was seen.'),
      pod: z.string().describe('The pod that failed. It is kept, for its logs, if it ended by itself.'),
      phase: phase.describe("That pod's phase."),
      attempt: z.int32().describe("That pod's attempt."),
    })
    .optional()
    .describe('The latest crash.'),
  retryTime: time.optional().describe('No attempt begins before this.'),
  waitingSince: time.optional().describe('What startDeadlineSeconds counts from.'),
  activeSince: time.optional().describe('What activeDeadlineSeconds counts from.'),
  startTime: time.optional().describe('When the run first started.'),
  completionTime: time.optional().describe('When it succeeded or failed.'),
  claimName: z.string().optional().describe("The claim that holds the output, in a folder with the run's name."),
  claimUID: z.string().optional().describe('Tells that claim from a later one of the same name.'),
  image: z.string().optional().describe("The coordinator's image, in which `kubectl pso` reads the volume."),
  node: z.string().optional().describe('The node chosen for a run with GPUs on a ReadWriteOnce volume.'),
  memoryBytes: z.number().optional().describe('What the Negative Replay Memory can grow to.'),
});

export type Status = z.output<typeof status>;
export type Condition = z.output<typeof condition>;
export type Attempt = z.output<typeof attempt>;
export type PhaseRecord = z.output<typeof phaseRecord>;
export type Cause = NonNullable<Status['obstacle']>;
