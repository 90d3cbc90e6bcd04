import { LABEL } from '../../api/resource.ts';
import type { Attempt } from '../../api/status.ts';
import { GPU_TOLERATION } from '../../kube/nodes.ts';
import type { PodSpec } from '../../kube/objects.ts';
import { RESTRICTED_POD } from '../../kube/restricted.ts';
import { gangOf } from '../../plan/gang.ts';

import { GENERATION_ANNOTATION } from '../pod-view.ts';
import {
  phasesToCome,
  attemptName,
  isQueued,
  labelsOf,
  ownedBy,
  placementName,
  podName,
  QUEUE_LABEL,
  seatsOf,
  stemOf,
  type Seat,
  type Training,
} from '../training.ts';
import { containersOf, hardened, type Subject } from './containers.ts';
import { patched } from './patch.ts';
import { besideItsGang, mayNeedGpuNode, peakOf, withEveryRolesNeeds } from './placement.ts';
import type { Settings } from './settings.ts';
import { dnsOf, hasSeveralLearners } from './support.ts';
import { claimStorage, sourceClaims, storageOf } from './volumes.ts';

/** A mesh's proxy would come between the ranks, and an autoscaler would move a pod in the middle of a run. */
const DEFAULTS = {
  labels: { 'sidecar.istio.io/inject': 'false' },
  annotations: {
    'linkerd.io/inject': 'disabled',
    'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false',
    'karpenter.sh/do-not-disrupt': 'true',
  },
};

export interface NewPod {
  metadata: { name: string; labels: Record<string, string>; annotations: Record<string, string> };
  spec: PodSpec;
}

export function podsOf(training: Training, attempt: Attempt, seats: Seat[], settings: Settings): NewPod[] {
  const gang = gangOf(training.spec, attempt.phase);
  const gangLabels = {
    [LABEL.name]: training.metadata.name,
    [LABEL.phase]: attempt.phase,
    [LABEL.attempt]: String(attempt.number),
  };
  return gang
    .filter((member) => seats.some(({ role, index }) => role === member.role && index === member.index))
    .map((member) => {
      const template = training.spec[member.role].podTemplate?.metadata;
      const group = kueueGroupOf(training, attempt);
      const labels = {
        ...template?.labels,
        ...gangLabels,
        [LABEL.role]: member.role,
        [LABEL.index]: String(member.index),
      };
      const metadata = metadataOf(training, podName(training, attempt, member), {
        labels: { ...labels, ...group.labels },
        annotations: { ...template?.annotations, ...group.annotations },
      });
      const spec = specOf({ training, attempt, member, settings });
      if (!attempt.oneNode) return { metadata, spec };
      const node = training.status?.node;
      const bound = withEveryRolesNeeds(spec, training.spec, node);
      return { metadata, spec: node ? bound : besideItsGang(bound, gangLabels) };
    });
}

/** Asks for as much as the largest phase that is still to come, and mounts what that will. It does no work. */
export function placementOf(training: Training, settings: Settings): NewPod {
  const { spec } = training;
  const toCome = phasesToCome(training);
  const gangs = toCome.map((phase) => {
    const attempt = { phase, number: 0, generation: 0, startTime: '', replicas: {}, oneNode: true };
    return gangOf(spec, phase).map((member) => specOf({ training, attempt, member, settings }));
  });
  const { volumes, mounts } = claimStorage(training, sourceClaims(spec, toCome[0]));
  const container = hardened(training, settings, { name: 'placement', program: 'pso', gpus: 0 });
  const containers = [{ ...container, command: ['true'], resources: peakOf(gangs), volumeMounts: mounts }];
  return {
    metadata: metadataOf(training, placementName(training), { labels: { [LABEL.role]: 'placement' }, annotations: {} }),
    spec: withEveryRolesNeeds({ ...commonSpec(training), containers, volumes }, spec),
  };
}

type Marks = Pick<NewPod['metadata'], 'labels' | 'annotations'>;

function metadataOf(training: Training, name: string, { labels, annotations }: Marks): NewPod['metadata'] {
  const { generation, labels: own = {} } = training.metadata;
  const queueing = Object.entries(own).filter(([key]) => [QUEUE_LABEL, 'kueue.x-k8s.io/priority-class'].includes(key));
  return {
    ...ownedBy(training, name),
    labels: { ...DEFAULTS.labels, ...labels, ...Object.fromEntries(queueing), ...labelsOf(training) },
    annotations: { ...DEFAULTS.annotations, ...annotations, [GENERATION_ANNOTATION]: String(generation) },
  };
}

function kueueGroupOf(training: Training, attempt: Attempt): Partial<Marks> {
  if (!isQueued(training)) return {};
  return {
    labels: { 'kueue.x-k8s.io/pod-group-name': `${stemOf(training)}-${attemptName(attempt)}` },
    annotations: {
      'kueue.x-k8s.io/pod-group-total-count': String(seatsOf(attempt).length),
      // Kueue then releases the quota as soon as none of the group's pods is active, however they ended.
      'kueue.x-k8s.io/retriable-in-group': 'false',
    },
  };
}

function specOf(subject: Subject): PodSpec {
  const { training, attempt, member } = subject;
  const { volumes, mounts } = storageOf(training, attempt.phase, member);
  const containers = containersOf(subject).map((container) => ({ ...container, volumeMounts: mounts }));
  const spec = {
    ...commonSpec(training),
    ...(member.role === 'learner' && hasSeveralLearners(attempt) && dnsOf(training, attempt, member)),
    initContainers: containers.slice(0, -1).map((sidecar) => ({ ...sidecar, restartPolicy: 'Always' })),
    containers: containers.slice(-1),
    volumes,
    tolerations: mayNeedGpuNode(training.spec, member) ? [GPU_TOLERATION] : [],
  };
  return { ...patched(spec, training.spec[member.role].podTemplate?.spec), restartPolicy: 'Never' };
}

function commonSpec({ spec }: Training): Omit<PodSpec, 'containers'> {
  const { imagePullSecrets, priorityClassName, schedulerName, terminationGracePeriodSeconds } = spec;
  return {
    imagePullSecrets,
    priorityClassName,
    schedulerName,
    terminationGracePeriodSeconds,
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    // A Service named pso would otherwise set PSO_PORT.
    enableServiceLinks: false,
    securityContext: RESTRICTED_POD,
  };
}
