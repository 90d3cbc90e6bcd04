/** What the operator keeps of a pod: the few facts that its policies read. */
import { LABEL } from '../api/resource.ts';
import type { Cause } from '../api/status.ts';
import { GROUP, KIND } from '../api/training.ts';
import type { Pod } from '../kube/objects.ts';
import { QUEUE_LABEL } from './training.ts';

export const GENERATION_ANNOTATION = `${GROUP}/generation`;
export const SIDECARS = ['redis', 'judge', 'vllm', 'companion'];
export const SERVING_PORT = 'serve-';

export interface Exit {
  container: string;
  code: number;
  reason: string;
  /** Its termination message, or else the end of its log. */
  message: string;
  time: string;
}

export interface PodView {
  name: string;
  uid: string;
  /** The uid of the PSOTraining that controls it. */
  owner?: string;
  role: string;
  phase: string;
  attempt: number;
  generation: number;
  createdTime: string;
  node?: string;
  ip?: string;
  /** Where the coordinator calls it. */
  ports: number[];
  gated: boolean;
  /** Kueue's. */
  queue?: string;
  /** Whether its main container runs. */
  running: boolean;
  ready: boolean;
  /** Its kubelet has stopped reporting. */
  nodeLost: boolean;
  /** Nothing in it runs or will run, sidecars aside. */
  ended: boolean;
  deletion?: { deadline: string; graceSeconds: number };
  /** The cluster's own account of why it is taking the pod away. */
  disruption?: Cause;
  exit?: Exit;
  /** A failure of Redis, the judge or an init container. */
  sidecarExit?: Exit;
  /** The scheduler's message. */
  unschedulable?: string;
  waiting?: Cause & { image: string };
}

type PodStatus = NonNullable<Pod['status']>;
type ContainerStatus = NonNullable<PodStatus['containerStatuses']>[number];
type PodCondition = NonNullable<PodStatus['conditions']>[number];

export function viewOf(pod: Pod): PodView {
  const identity = identityOf(pod);
  const status = pod.status ?? {};
  const main = status.containerStatuses?.find(({ name }) => name === identity.role);
  return {
    ...identity,
    ...placeOf(pod, identity.role),
    queue: pod.metadata.labels?.[QUEUE_LABEL],
    running: Boolean(main?.state?.running),
    ended: hasEnded(status),
    disruption: clusterReasonOf(status),
    exit: main && exitOf(main, 'state'),
    sidecarExit: sidecarExitOf(status, Boolean(main?.state?.terminated)),
    waiting: waitingOf(status),
  };
}

type Identity = 'name' | 'uid' | 'owner' | 'role' | 'phase' | 'attempt' | 'generation' | 'createdTime' | 'deletion';

function identityOf({ metadata }: Pod): Pick<PodView, Identity> {
  const { labels = {}, annotations = {}, deletionTimestamp: deadline, deletionGracePeriodSeconds = 0 } = metadata;
  return {
    name: metadata.name,
    uid: metadata.uid,
    owner: metadata.ownerReferences?.find(({ controller, kind }) => controller && kind === KIND)?.uid,
    role: labels[LABEL.role] ?? '',
    phase: labels[LABEL.phase] ?? '',
    attempt: Number(labels[LABEL.attempt]) || 0,
    generation: Number(annotations[GENERATION_ANNOTATION]),
    createdTime: metadata.creationTimestamp,
    deletion: deadline ? { deadline, graceSeconds: deletionGracePeriodSeconds } : undefined,
  };
}

type Place = 'node' | 'ip' | 'ports' | 'gated' | 'ready' | 'nodeLost' | 'unschedulable';

function placeOf({ spec = { containers: [] }, status = {} }: Pod, role: string): Pick<PodView, Place> {
  const ports = spec.containers.find(({ name }) => name === role)?.ports ?? [];
  const scheduled = conditionOf(status, 'PodScheduled', 'False');
  const ready = Boolean(conditionOf(status, 'Ready', 'True')) || isReadyButForExits(status, role);
  return {
    node: spec.nodeName,
    ip: status.podIP,
    ports: ports.filter(({ name }) => name?.startsWith(SERVING_PORT)).map(({ containerPort }) => containerPort),
    gated: Boolean(spec.schedulingGates?.length),
    ready,
    // The node controller clears Ready, and leaves the rest as the kubelet last wrote it.
    nodeLost: !ready && !spec.readinessGates && Boolean(conditionOf(status, 'ContainersReady', 'True')),
    unschedulable: spec.nodeName ? undefined : scheduled?.message,
  };
}

/** Kubernetes never calls a pod ready once any of its containers has exited, even one of the user's that is done. */
function isReadyButForExits({ containerStatuses = [] }: PodStatus, role: string): boolean {
  const alive = containerStatuses.filter(({ state }) => !state?.terminated);
  const hasMain = alive.some(({ name }) => name === role);
  return hasMain && alive.length < containerStatuses.length && alive.every(({ ready }) => ready);
}

function conditionOf({ conditions }: PodStatus, type: string, status: string): PodCondition | undefined {
  return conditions?.find((condition) => condition.type === type && condition.status === status);
}

function hasEnded({ phase, containerStatuses = [] }: PodStatus): boolean {
  const exited = containerStatuses.length > 0 && containerStatuses.every(({ state }) => state?.terminated);
  return phase === 'Succeeded' || phase === 'Failed' || exited;
}

function clusterReasonOf(status: PodStatus): Cause | undefined {
  // The second is Kueue's. A kubelet that evicts or rejects a pod gives a reason for the pod as a whole.
  const target = conditionOf(status, 'DisruptionTarget', 'True') ?? conditionOf(status, 'TerminationTarget', 'True');
  const { reason, message = '' } = target ?? (status.phase === 'Failed' ? status : {});
  return reason ? { reason, message } : undefined;
}

function exitOf(container: ContainerStatus, which: 'state' | 'lastState'): Exit | undefined {
  const terminated = container[which]?.terminated;
  if (!terminated) return undefined;
  const { exitCode: code, reason = '', message = '', finishedAt } = terminated;
  return { container: container.name, code, reason, message, time: finishedAt ?? new Date(0).toISOString() };
}

function sidecarExitOf({ initContainerStatuses = [], phase }: PodStatus, mainExited: boolean): Exit | undefined {
  return initContainerStatuses.flatMap((container) => {
    const exit = exitOf(container, 'state');
    if (!SIDECARS.includes(container.name)) return phase === 'Failed' && !mainExited && exit?.code ? exit : [];
    // Once the main container has exited, the kubelet stops the sidecars, which is no failure of theirs.
    const isOwn = !mainExited || exit?.reason === 'OOMKilled';
    return exitOf(container, 'lastState') ?? (isOwn ? exit : undefined) ?? [];
  })[0];
}

function waitingOf({ initContainerStatuses = [], containerStatuses = [] }: PodStatus): PodView['waiting'] {
  return [...initContainerStatuses, ...containerStatuses].flatMap(({ state, image }) => {
    const { reason, message = '' } = state?.waiting ?? {};
    return reason && !['ContainerCreating', 'PodInitializing'].includes(reason) ? { reason, message, image } : [];
  })[0];
}
