/** Why a pod ended, in words: through the cluster's doing (a disruption) or through its own (a crash). */
import type { Cause } from '../../api/status.ts';
import type { Exit, PodView } from '../pod-view.ts';
import { sentence } from '../sentence.ts';

const LAST_WORDS_LENGTH = 600;

/** The kubelet's words for a pod that outgrew its own disk limit, which it would do again on any node. */
const OVER_DISK_LIMIT = /exceeds the (total )?limit|exceeded its local ephemeral storage limit/;
/** What a container's end is called after its node restarted. */
const VANISHED = ['Unknown', 'ContainerStatusUnknown'];

export function disruptionOf(pod: PodView): Cause | undefined {
  const { name, disruption, deletion, exit } = pod;
  if (disruption && OVER_DISK_LIMIT.test(disruption.message)) return undefined;
  if (disruption) {
    const reason = /Preempt/.test(disruption.reason + disruption.message) ? 'Preempted' : 'Evicted';
    return { reason, message: `Pod ${name} was taken away: ${sentence(disruption.message || disruption.reason)}` };
  }
  if (deletion) return deleted(name);
  return exit && VANISHED.includes(exit.reason) ? nodeLost(pod) : undefined;
}

export function deleted(name: string): Cause {
  return { reason: 'PodDeleted', message: `Pod ${name} was deleted.` };
}

export function nodeLost({ name, node }: PodView): Cause {
  return { reason: 'NodeLost', message: `Pod ${name} lost its node, ${node}.` };
}

export function hung({ name }: PodView, seconds: number): Cause {
  const advice = "Read the coordinator's log, and raise spec.hangTimeoutSeconds if it was only slow.";
  return {
    reason: 'Hung',
    message: `Pod ${name} failed at its work, or gave no sign of it for ${seconds} seconds. ${advice}`,
  };
}

/** For a pod that was not disrupted. */
export function crashOf(pod: PodView): Cause | undefined {
  const exit = pod.exit?.reason === 'OOMKilled' ? pod.exit : (pod.sidecarExit ?? pod.exit);
  if (pod.disruption) return { reason: 'DiskFull', message: `Pod ${pod.name} was evicted: ${pod.disruption.message}` };
  if (!exit) return pod.ended ? { reason: 'Crashed', message: `Pod ${pod.name} ended before it started.` } : undefined;
  return explained(pod, exit);
}

function explained(pod: PodView, exit: Exit): Cause {
  const who = exit.container === pod.role ? `Pod ${pod.name}` : `Container ${exit.container} of pod ${pod.name}`;
  if (exit.reason === 'OOMKilled') {
    return { reason: 'OutOfMemory', message: `${who} ran out of host memory. Raise ${memoryField(pod, exit)}.` };
  }
  const words = lastWords(exit.message);
  if (/CUDA (error: )?out of memory/.test(exit.message)) {
    const advice = pod.role === 'learner' ? 'Lower spec.learner.microBatchTokens, or add GPUs' : 'Give it larger GPUs';
    return { reason: 'OutOfMemory', message: `${who} ran out of GPU memory. ${advice}. Its last words: ${words}` };
  }
  const advice = pod.ended ? ` See \`kubectl logs ${pod.name} -c ${exit.container}\`.` : '';
  const message = `${who} exited with code ${exit.code}.${advice}${words && ` Its last words: ${words}`}`;
  return { reason: 'Crashed', message };
}

function memoryField({ role }: PodView, { container }: Exit): string {
  return container === 'redis'
    ? 'the memory of container redis in spec.coordinator.podTemplate'
    : `spec.${role}.resources.limits.memory and its request`;
}

function lastWords(log: string): string {
  const tail = log.trim().slice(-LAST_WORDS_LENGTH);
  return tail.length < log.trim().length ? tail.replace(/^.*\n/, '') : tail;
}
