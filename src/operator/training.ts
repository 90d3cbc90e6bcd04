/** A PSOTraining as the operator holds it, and the names of what it owns. */
import { isDeepStrictEqual } from 'node:util';
import type { Phase, Role } from '../api/phase.ts';
import { API_VERSION, LABEL } from '../api/resource.ts';
import type { Attempt, Status } from '../api/status.ts';
import { KIND, spec, type Spec } from '../api/training.ts';
import type { Identity } from '../kube/objects.ts';
import { phasesOf } from '../plan/phases.ts';

/** On everything the operator makes. It watches no pod or claim without this. */
export const MANAGED_BY = ['app.kubernetes.io/managed-by', 'pso-operator'] as const;
export const QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';

export interface Training {
  metadata: Identity & { generation: number; deletionTimestamp?: string; labels?: Record<string, string> };
  spec: Spec;
  status?: Status;
}

/** One place in a gang, which a series of pods may fill. */
export interface Seat {
  role: Role;
  index: number;
}

export const COORDINATOR: Seat = { role: 'coordinator', index: 0 };

const fitting = new WeakSet<Training>();

/** The server fills in every default of its CRD, so a spec that parsing would change comes from another version's. */
export function fitsSchema(training: Training): boolean {
  if (!fitting.has(training) && isDeepStrictEqual(spec.safeParse(training.spec).data, training.spec))
    fitting.add(training);
  return fitting.has(training);
}

export function keyOf(namespace: string, name: string | undefined): string {
  return `${namespace}/${name}`;
}

export function isQueued(training: Training): boolean {
  return Boolean(training.metadata.labels?.[QUEUE_LABEL]);
}

export function claimNameOf({ metadata, spec }: Training): string {
  return spec.storage.claimName ?? `${metadata.name}-output`;
}

export function seatsOf(attempt: Attempt): Seat[] {
  return Object.entries(attempt.replicas).flatMap(([role, replicas]) =>
    Array.from({ length: replicas }, (_, index) => ({ role: role as Role, index })),
  );
}

export function seatName({ role, index }: Seat): string {
  return role === 'coordinator' ? role : `${role}-${index}`;
}

/** Such as `stage-i-2`. */
export function attemptName({ phase, number }: { phase: Phase; number: number }): string {
  return `${phase.replace(/(?<=[a-z])(?=[A-Z])/, '-').toLowerCase()}-${number}`;
}

/** Fixed by the status, so that a stale cache can make no extra pod; new for each replacement, so that none waits. */
export function podName({ metadata }: Training, attempt: Attempt, seat: Seat): string {
  const times = attempt.replaced?.[seatName(seat)]?.times;
  return `${metadata.name}-${attemptName(attempt)}-${seatName(seat)}${times ? `-r${times}` : ''}`;
}

/** New after each edit and each attempt. */
export function placementName({ metadata, status }: Training): string {
  const serial = (status?.phases ?? []).reduce((sum, { attempts }) => sum + attempts, metadata.generation);
  return `${metadata.name}-placement-${serial}`;
}

/** Short and plain enough for a Service or a label, and not shared with an earlier resource of the same name. */
export function stemOf({ metadata }: Training): string {
  return `pso-${metadata.name.replaceAll('.', '-').slice(0, 30)}-${metadata.uid.slice(0, 8)}`;
}

export function labelsOf({ metadata }: Training): Record<string, string> {
  return { [MANAGED_BY[0]]: MANAGED_BY[1], [LABEL.name]: metadata.name };
}

/** Metadata for an object that is deleted with the resource. */
export function ownedBy(training: Training, name: string): { name: string; labels: object; ownerReferences: object[] } {
  const { name: owner, uid } = training.metadata;
  const reference = {
    apiVersion: API_VERSION,
    kind: KIND,
    name: owner,
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  return { name, labels: labelsOf(training), ownerReferences: [reference] };
}

/** The phases that have not succeeded, in order. */
export function phasesToCome({ spec, status }: Pick<Training, 'spec' | 'status'>): Phase[] {
  return phasesOf(spec).filter((phase) => !status?.phases.some((it) => it.name === phase && it.completionTime));
}
