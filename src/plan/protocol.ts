/**
 * How a launcher (the operator, or `pso run`) and a coordinator talk.
 *
 * Every process gets PSO_TOKEN, the run's secret. The coordinator also gets PSO_ASSIGNMENT, PSO_OUTCOME_FILE, and where
 * set HF_TOKEN and RAY_AUTH_TOKEN; it and the reward servers get PSO_JUDGE_API_KEY. Every server answers `GET /healthz` without the secret.
 * The coordinator starts work at the first `POST /sync`, and writes an `Outcome` as it exits.
 */
import { z } from 'zod';
import { phase, role } from '../api/phase.ts';
import { recipe, type Spec } from '../api/training.ts';
import { workload } from '../api/workload.ts';
import { gpusOf } from './gang.ts';

export const assignment = z.object({
  name: z.string(),
  phase,
  recipe,
  checkpoint: workload.checkpoint,
  learner: workload.learner.unwrap().pick({ microBatchTokens: true, gradientCheckpointing: true }).strip(),
  /** Where the coordinator starts the learner, in a gang that has none. */
  ray: z.object({ address: z.string(), workers: z.number(), gpu: z.boolean() }).optional(),
  /** The roles in this gang, which the coordinator waits for. */
  roles: z.array(role),
  terminationGracePeriodSeconds: z.number(),
  hangTimeoutSeconds: z.number(),
  folders: z.object({
    output: z.string(),
    /** Hub downloads, which runs may share. */
    cache: z.string(),
    /** Relative paths in the spec start here. */
    base: z.string(),
    /** `pvc://claim/path` is `<claims>/claim/path`. Absent outside a cluster. */
    claims: z.string().optional(),
  }),
});

export type Assignment = z.output<typeof assignment>;

export function assign(spec: Spec, given: Pick<Assignment, 'name' | 'phase' | 'roles' | 'folders'>): Assignment {
  const gpus = gpusOf(spec, 'learner');
  const ray = spec.learner.ray && { ...spec.learner.ray, workers: spec.learner.replicas * (gpus || 1), gpu: gpus > 0 };
  return assignment.parse({ ...spec, recipe: spec, ray, ...given });
}

export const sync = z.object({
  /** The members that are up now. A replacement has a new name. Each URL is one of the member's `servingPorts`. */
  workers: z.array(z.object({ name: z.string(), role, urls: z.array(z.string()) })),
  /** Save and exit as Interrupted, however long the save takes. */
  stop: z.boolean(),
});

export const progress = z.object({
  /** What the phase is doing now, in a few words. */
  activity: z.string(),
  step: z.number(),
  totalSteps: z.number(),
  reward: z.number().optional(),
  accuracy: z.number().optional(),
  loss: z.number().optional(),
  secondsLeft: z.number().optional(),
  /** The mean reward of up to 30 equal spans of the phase so far. */
  rewardHistory: z.array(z.number()),
  checkpointStep: z.number().optional(),
  /** Things the user should know, one for each reason. */
  notices: z.array(z.object({ reason: z.string(), message: z.string() })),
});

export const syncReply = z.object({
  progress,
  /** Workers that stopped answering or making progress. The launcher replaces them. */
  hung: z.array(z.string()),
});

/** Fits a container's termination message, which is 4,096 bytes. */
export const outcome = z.object({
  /**
   * Interrupted: it was told to stop, or its learner was; the phase resumes at no cost.
   * Invalid: bad input, which no retry would mend. Crashed: anything else, a lost learner or Redis included.
   */
  result: z.enum(['Succeeded', 'Interrupted', 'Invalid', 'Crashed']),
  /** One CamelCase word, such as InvalidDataset, OutOfMemory, LearnerLost or DiskFull. */
  reason: z.string(),
  message: z.string(),
  progress: progress.optional(),
  /** From Preparing: what Stage II's memory can grow to, for sizing Redis. */
  memoryBytes: z.number().optional(),
});

export type Sync = z.output<typeof sync>;
export type SyncReply = z.output<typeof syncReply>;
export type Progress = z.output<typeof progress>;
export type Notice = Progress['notices'][number];
export type Outcome = z.output<typeof outcome>;
