/** Keeping a run's pods on one node, for a volume that only one node can mount. */
import { isDeepStrictEqual } from 'node:util';
import type { V1NodeSelectorTerm, V1ResourceRequirements } from '@kubernetes/client-node';
import { role } from '../../api/phase.ts';
import type { Spec } from '../../api/training.ts';
import { GPU_TOLERATION, nodeNamed } from '../../kube/nodes.ts';
import type { PodSpec } from '../../kube/objects.ts';
import { amountOf } from '../../kube/quantity.ts';
import { gangOf, gpusOf, type Member } from '../../plan/gang.ts';
import { phasesOf } from '../../plan/phases.ts';

export function usesGpus(spec: Spec): boolean {
  return phasesOf(spec).some((phase) => gangOf(spec, phase).some(({ gpus }) => gpus > 0));
}

/** A role's selectors name its GPU nodes also in a phase that gives it no GPU, as Preparing does the learner. */
export function mayNeedGpuNode(spec: Spec, member: Member): boolean {
  if (member.role === 'coordinator' || gpusOf(spec, member.role) === 0) return false;
  const { nodeSelector, affinity } = (spec[member.role].podTemplate?.spec ?? {}) as Partial<PodSpec>;
  return member.gpus > 0 || Boolean(nodeSelector ?? affinity?.nodeAffinity);
}

/** The pod, bound by what every role asks of a node, and to `node` once that is chosen. */
export function withEveryRolesNeeds(pod: PodSpec, spec: Spec, node?: string): PodSpec {
  const templates = role.options.map((name) => (spec[name].podTemplate?.spec ?? {}) as Partial<PodSpec>);
  const tolerations = [...(usesGpus(spec) ? [GPU_TOLERATION] : []), ...templates.flatMap((it) => it.tolerations ?? [])];
  const choices = templates.flatMap(({ affinity }) => {
    const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
    return terms ? [terms] : [];
  });
  if (node) choices.push([nodeNamed(node)]);
  const nodeAffinity = choices.length > 0 && {
    ...pod.affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: distinct(choices).reduce(both) },
  };
  return {
    ...pod,
    tolerations: distinct(tolerations),
    nodeSelector: Object.assign({}, ...templates.map(({ nodeSelector }) => nodeSelector)) as PodSpec['nodeSelector'],
    affinity: { ...pod.affinity, ...(nodeAffinity && { nodeAffinity }) },
  };
}

/** The pod, on the node of the others with these labels. The first of them may go anywhere. */
export function besideItsGang(pod: PodSpec, matchLabels: Record<string, string>): PodSpec {
  const { podAffinity } = pod.affinity ?? {};
  const required = [
    ...(podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    { labelSelector: { matchLabels }, topologyKey: 'kubernetes.io/hostname' },
  ];
  const together = { ...podAffinity, requiredDuringSchedulingIgnoredDuringExecution: required };
  return { ...pod, affinity: { ...pod.affinity, podAffinity: together } };
}

/** The most of each resource that any one of these gangs asks for. */
export function peakOf(gangs: PodSpec[][]): V1ResourceRequirements {
  const requests: Record<string, number> = {};
  const limited = new Set<string>();
  for (const gang of gangs) {
    const sums: Record<string, number> = {};
    const sidecars = gang.flatMap((pod) => pod.initContainers ?? []).filter((it) => it.restartPolicy === 'Always');
    for (const { resources = {} } of [...sidecars, ...gang.flatMap((pod) => pod.containers)]) {
      for (const name of Object.keys(resources.limits ?? {})) limited.add(name);
      for (const [name, quantity] of Object.entries({ ...resources.limits, ...resources.requests })) {
        sums[name] = (sums[name] ?? 0) + amountOf(quantity);
        requests[name] = Math.max(requests[name] ?? 0, sums[name]);
      }
    }
  }
  const quantities = Object.entries(requests).map(
    ([name, amount]) => [name, name === 'cpu' ? amount.toFixed(3) : amount.toFixed(0)] as const,
  );
  return {
    requests: Object.fromEntries(quantities),
    limits: Object.fromEntries(quantities.filter(([name]) => limited.has(name))),
  };
}

/** A node must match one term of each list. */
function both(some: V1NodeSelectorTerm[], others: V1NodeSelectorTerm[]): V1NodeSelectorTerm[] {
  return some.flatMap((a) =>
    others.map((b) => ({
      matchExpressions: [...(a.matchExpressions ?? []), ...(b.matchExpressions ?? [])],
      matchFields: [...(a.matchFields ?? []), ...(b.matchFields ?? [])],
    })),
  );
}

function distinct<Item>(items: Item[]): Item[] {
  return items.filter((item, index) => items.findIndex((other) => isDeepStrictEqual(item, other)) === index);
}
