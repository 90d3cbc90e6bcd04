/** Why a pod does not start, and what to do about it. */
import type { Cause } from '../../api/status.ts';
import type { Draft } from '../draft.ts';
import type { PodView } from '../pod-view.ts';
import { sentence } from '../sentence.ts';
import { isQueued, QUEUE_LABEL } from '../training.ts';
import { claimOf } from './volume.ts';

/** Scheduling, binding and mounting often take a moment, and say so. */
const PATIENCE_SECONDS = 5;
const LOOK_AGAIN_SECONDS = { least: 3, most: 60 };
const VOLUME_TROUBLE = ['FailedMount', 'FailedAttachVolume', 'FailedCreatePodSandBox'];

export const QUEUED = 'Queued';

/** Names the obstacle of the first pod that has one. True if that is anything but its place in a queue. */
export function diagnose(run: Draft, pods: PodView[]): boolean {
  const starting = pods.filter((pod) => !pod.running && !pod.ended);
  if (starting.some(({ gated }) => gated)) {
    const queue = isQueued(run.training)
      ? `Kueue's queue ${run.training.metadata.labels?.[QUEUE_LABEL]}`
      : 'a scheduling gate';
    run.obstruct({ reason: QUEUED, message: `The pods wait for admission by ${queue}.` });
    return false;
  }
  const causes = [...starting.map(containerTrouble), ...starting.map((pod) => slowStart(run, pod))].filter(
    (it) => it !== undefined,
  );
  // With one pod out of place, the rest of a gang on one node only say that they must follow it.
  const cause = causes.find(({ message }) => !message.includes('pod affinity')) ?? causes[0];
  if (cause) run.obstruct(cause);
  return cause !== undefined;
}

function containerTrouble({ name, waiting }: PodView): Cause | undefined {
  if (!waiting || waiting.reason === 'CrashLoopBackOff') return undefined;
  const detail = sentence(waiting.message || waiting.reason);
  if (/Image|Registry/.test(waiting.reason)) {
    const advice = "Check the chart's image.registry and image.tag, or spec.images and spec.imagePullSecrets.";
    return { reason: 'ImagePull', message: `Pod ${name} cannot pull ${waiting.image}: ${detail} ${advice}` };
  }
  return (
    missingSecret(name, detail) ?? {
      reason: waiting.reason,
      message: `Pod ${name} cannot start: ${detail} Check its podTemplate.`,
    }
  );
}

function missingSecret(pod: string, detail: string): Cause | undefined {
  if (!/secret "[^"]*" not found|key .* in Secret/.test(detail)) return undefined;
  const advice = "Create it in the run's namespace, or correct its name and key in the spec.";
  return { reason: 'MissingSecret', message: `Pod ${pod} needs a Secret: ${detail} ${advice}` };
}

function slowStart(run: Draft, pod: PodView): Cause | undefined {
  if (!run.passed(pod.createdTime, PATIENCE_SECONDS)) return undefined;
  if (pod.node) return mountTrouble(run, pod);
  if (!pod.unschedulable || /PersistentVolumeClaim|binding volumes/i.test(pod.unschedulable))
    return unboundClaim(run, pod);
  const advice =
    pod.role === 'placement'
      ? placementAdvice(run)
      : `Add nodes, or change the replicas, gpus, resources or podTemplate of spec.${pod.role}.`;
  // The scheduler goes on to say what else it tried in vain.
  const why = sentence(pod.unschedulable.replace(/ (no new claims to deallocate|preemption:).*/s, ''));
  return { reason: 'Unschedulable', message: `Pod ${pod.name} fits no node: ${why} ${advice}` };
}

function placementAdvice({ spec, status }: Draft): string {
  const lower =
    'It asks for all that the largest phase needs. Add such a node, or lower spec.learner.gpus (0 is the CPU)';
  if (spec.rollout.replicas === 0 && spec.learner.replicas === 1) return `${lower} or its resources.`;
  return (
    `${lower} or any role's replicas, gpus or resources. A ReadWriteOnce volume keeps the run on one node: to span several, ` +
    `ask for ReadWriteMany in spec.storage and then delete the claim ${status.claimName}, with whatever it holds.`
  );
}

function mountTrouble(run: Draft, pod: PodView): Cause | undefined {
  // A pod gets its address once its volumes are mounted.
  const warning = pod.ip ? undefined : warningAbout(run, pod);
  if (!warning || !VOLUME_TROUBLE.includes(warning.reason)) return undefined;
  const detail = sentence(warning.message);
  const message = `Pod ${pod.name} cannot start on ${pod.node}: ${detail} See \`kubectl describe pod ${pod.name}\`.`;
  return missingSecret(pod.name, detail) ?? { reason: warning.reason, message };
}

function unboundClaim(run: Draft, pod: PodView): Cause {
  const claim = [claimOf(run), ...run.observed.claims].find((it) => it && !it.bound);
  if (!claim) {
    const detail = sentence(pod.unschedulable ?? 'no scheduler has placed it');
    return {
      reason: 'Unschedulable',
      message: `Pod ${pod.name} has no node: ${detail} Check spec.schedulerName and its volumes.`,
    };
  }
  const detail = warningAbout(run, claim)?.message;
  const storageClass = claim.storageClass ? `class ${claim.storageClass}` : 'no storage class';
  const what = `Pod ${pod.name} waits for claim ${claim.name} (${storageClass}, ${claim.accessModes.join(', ')}) to be bound`;
  const advice = 'If it cannot be, correct spec.storage and delete the claim.';
  return { reason: 'ClaimUnbound', message: `${what}${detail ? `: ${sentence(detail)}` : '.'} ${advice}` };
}

/** Events are polled, more seldom as the object ages. */
function warningAbout(run: Draft, { uid, createdTime }: { uid: string; createdTime: string }): Cause | undefined {
  const { least, most } = LOOK_AGAIN_SECONDS;
  const age = (run.now - Date.parse(createdTime)) / 1000;
  run.decision.needs.add('warnings');
  run.wakeAt(run.now + 1000 * Math.min(Math.max(age / 10, least), most));
  return run.observed.warnings?.get(uid);
}
