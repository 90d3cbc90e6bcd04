import type { V1NodeSelectorTerm, V1Toleration } from '@kubernetes/client-node';

export const GPU = 'nvidia.com/gpu';
export const GPU_TOLERATION: V1Toleration = { key: GPU, operator: 'Exists', effect: 'NoSchedule' };

export function nodeNamed(node: string): V1NodeSelectorTerm {
  return { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] };
}
