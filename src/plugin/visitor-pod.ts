import type { V1NodeAffinity, V1Pod } from '@kubernetes/client-node';
import { GPU_TOLERATION, nodeNamed } from '../kube/nodes.ts';
import { RESTRICTED_CONTAINER, RESTRICTED_POD } from '../kube/restricted.ts';
import type { Location } from './location.ts';

export const MOUNT = '/volume';

/** A pod that was left behind ends by itself. */
const LIFETIME_SECONDS = 24 * 3600;
const GPU_NODE_LABELS = ['nvidia.com/gpu.present', 'cloud.google.com/gke-accelerator', 'k8s.amazonaws.com/accelerator'];

/** Where a visitor keeps unfinished work. It removes the folder as it ends. */
export function draftFolder(pod: string): string {
  return `${MOUNT}/.${pod}`;
}

/**
 * A pod that mounts a claim and waits for `kubectl exec`.
 * @param holder The only node that can mount the claim now.
 */
export function visitorPod(name: string, location: Location, writable: boolean, holder?: string): V1Pod {
  const wait = `trap 'rm -rf "$0"; exit 0' TERM; sleep ${LIFETIME_SECONDS} & wait`;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      labels: { 'app.kubernetes.io/managed-by': 'kubectl-pso', 'sidecar.istio.io/inject': 'false' },
    },
    spec: {
      restartPolicy: 'Never',
      automountServiceAccountToken: false,
      imagePullSecrets: location.imagePullSecrets,
      affinity: { nodeAffinity: nodeAffinity(holder, location.node) },
      tolerations: [
        holder ? { operator: 'Exists', effect: 'NoSchedule' } : GPU_TOLERATION,
        ...(location.tolerations ?? []),
      ],
      securityContext: RESTRICTED_POD,
      containers: [
        {
          name: 'visitor',
          image: location.image,
          command: ['sh', '-c', wait, draftFolder(name)],
          resources: { requests: { cpu: '10m', memory: '64Mi' }, limits: { cpu: '2', memory: '2Gi' } },
          securityContext: RESTRICTED_CONTAINER,
          volumeMounts: [
            { name: 'volume', mountPath: MOUNT },
            { name: 'tmp', mountPath: '/tmp' },
          ],
        },
      ],
      volumes: [
        { name: 'volume', persistentVolumeClaim: { claimName: location.claim, readOnly: !writable } },
        { name: 'tmp', emptyDir: {} },
      ],
    },
  };
}

/** A new claim binds where its first pod runs, and a run can only use it there: so it leans to where the GPUs are. */
function nodeAffinity(holder?: string, runsNode?: string): V1NodeAffinity {
  if (holder) return { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [nodeNamed(holder)] } };
  const preferences = runsNode
    ? [nodeNamed(runsNode)]
    : GPU_NODE_LABELS.map((key) => ({ matchExpressions: [{ key, operator: 'Exists' }] }));
  return {
    preferredDuringSchedulingIgnoredDuringExecution: preferences.map((preference) => ({ weight: 100, preference })),
  };
}
