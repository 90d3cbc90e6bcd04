/** What a decision is made from, and what it comes to. */
import type { Phase } from '../api/phase.ts';
import type { Attempt, Cause, PhaseRecord, Status } from '../api/status.ts';
import type { Spec } from '../api/training.ts';
import type { Sync, SyncReply } from '../plan/protocol.ts';
import type { PodView } from './pod-view.ts';
import { phasesToCome, podName, type Seat, type Training } from './training.ts';

const MAX_MESSAGE_LENGTH = 2000;

export const NEW_STATUS: Status = { phase: 'Pending', conditions: [], phases: [] };

export interface ClaimView {
  name: string;
  uid: string;
  createdTime: string;
  bound: boolean;
  accessModes: string[];
  size: string;
  storageClass?: string;
}

/** What the operator has heard from a coordinator. */
export interface Heard {
  podUid: string;
  reply?: SyncReply;
  /** Set while calls fail. */
  silence?: { since: string; error: string };
}

export interface Observed {
  /** Every pod with the run's name on it, whoever owns it. */
  pods: PodView[];
  /** Those of the run's claims that exist. The user's own are looked up only while no attempt is running. */
  claims: ClaimView[];
  heard?: Heard;
  /** The latest Warning event about an object, by its uid. Looked up only when a decision asks. */
  warnings?: Map<string, Cause>;
  /** Why the API server last refused to make something, and when to ask again. */
  refusal?: Cause & { retryTime: string };
  /** Progress alone causes no write before this time. */
  quietUntil: number;
  image: string;
}

export type Action =
  | { type: 'CreateClaim' }
  | { type: 'GrowClaim'; size: string }
  | { type: 'CreatePlacement' }
  | { type: 'CreatePods'; seats: Seat[] }
  | { type: 'DeletePods'; pods: PodView[]; graceSeconds?: number }
  | { type: 'DeleteTraining' };

export interface RunEvent extends Cause {
  type: 'Normal' | 'Warning';
}

export interface Decision {
  /** Written before any action is taken, so that the actions can be taken again after a crash. */
  status: Status;
  actions: Action[];
  events: RunEvent[];
  /** What to keep telling which coordinator. */
  sync?: { coordinator: PodView; request: Sync };
  wakeAt?: number;
  /** What must be read from the API server before the decision can be trusted. */
  needs: Set<'pods' | 'warnings'>;
}

/** A decision in the making, which each policy adds to. */
export class Draft {
  readonly training: Training;
  readonly spec: Spec;
  readonly observed: Observed;
  readonly now: number;
  readonly status: Status;
  readonly decision: Decision;
  /** The run's own pods, by name. */
  readonly pods: Map<string, PodView>;
  /** Whether the spec has changed since the last decision. */
  readonly edited: boolean;

  constructor(training: Training, observed: Observed, now: number) {
    const { generation, uid } = training.metadata;
    const before = structuredClone(training.status ?? NEW_STATUS);
    this.training = training;
    this.spec = training.spec;
    this.observed = observed;
    this.now = now;
    this.status = { ...before, observedGeneration: generation, obstacle: undefined };
    this.decision = { status: this.status, actions: [], events: [], needs: new Set() };
    this.pods = new Map(observed.pods.filter(({ owner }) => owner === uid).map((pod) => [pod.name, pod]));
    this.edited = before.observedGeneration !== generation;
  }

  /** The first phase that has not succeeded. */
  get phase(): Phase | undefined {
    return phasesToCome({ spec: this.spec, status: this.status })[0];
  }

  get finished(): boolean {
    return this.status.completionTime !== undefined;
  }

  record(phase: Phase): PhaseRecord {
    const found = this.status.phases.find(({ name }) => name === phase);
    if (found) return found;
    const record = { name: phase, startTime: this.time(), attempts: 0, failures: 0 };
    this.status.phases.push(record);
    return record;
  }

  podAt(attempt: Attempt, seat: Seat): PodView | undefined {
    return this.pods.get(podName(this.training, attempt, seat));
  }

  time(secondsFromNow = 0): string {
    return new Date(this.now + secondsFromNow * 1000).toISOString();
  }

  /** Whether `seconds` have passed since `time`. If not, the run is looked at again when they have. */
  passed(time: string, seconds = 0): boolean {
    const due = Date.parse(time) + seconds * 1000;
    if (due > this.now) this.wakeAt(due);
    return due <= this.now;
  }

  wakeAt(time: number): void {
    this.decision.wakeAt = Math.min(time, this.decision.wakeAt ?? time);
  }

  act(action: Action): void {
    this.decision.actions.push(action);
  }

  /** Asks for something to be made, unless the API server has only just refused. */
  request(action: Action): boolean {
    const { refusal } = this.observed;
    if (refusal) this.obstruct(refusal);
    if (refusal && !this.passed(refusal.retryTime)) return false;
    this.act(action);
    return true;
  }

  emit(type: RunEvent['type'], cause: Cause): void {
    this.decision.events.push({ type, ...bounded(cause) });
  }

  /** The first obstacle named is the one shown. */
  obstruct(cause: Cause): void {
    this.status.obstacle ??= bounded(cause);
  }

  /** Its pods are now swept away. */
  endAttempt(): void {
    this.status.attempt = undefined;
    this.decision.actions = [];
    this.decision.sync = undefined;
  }

  /** Ends the attempt at no cost: at once if it has done nothing yet, and otherwise once it has saved. */
  stop(type: RunEvent['type'], cause: Cause): void {
    const { attempt } = this.status;
    if (!attempt || attempt.stopping) return;
    this.emit(type, cause);
    if (attempt.runningSince) attempt.stopping = bounded(cause);
    else this.endAttempt();
  }

  fail(cause: Cause): void {
    this.endAttempt();
    Object.assign(this.status, { phase: 'Failed', completionTime: this.time(), obstacle: bounded(cause) });
    this.emit('Warning', cause);
  }
}

export function bounded({ reason, message }: Cause): Cause {
  return { reason, message: message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed() };
}
