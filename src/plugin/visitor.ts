import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1PersistentVolumeClaim, V1Pod } from '@kubernetes/client-node';
import type { Options } from 'execa';
import { Failure, InputError } from '../system/errors.ts';
import { printable } from '../system/terminal.ts';
import type { Kubectl, Stream } from './kubectl.ts';
import { operatorImage, type Location } from './location.ts';
import { hasEnded, stateOf, troubleOf } from './trainings.ts';
import { draftFolder, MOUNT, visitorPod } from './visitor-pod.ts';

/** Copying needs only a shell and tar, so this does for a user who may not see the operator's Deployment. */
const PLAIN_IMAGE = 'debian:bookworm-slim';
const START_SECONDS = 600;
const HOPELESS = /ImagePullBackOff|InvalidImageName|ErrImageNeverPull|CreateContainerConfigError/;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** A running pod with a claim mounted. */
export interface Visitor {
  /** The location's path, in the pod. */
  path: string;
  /** A folder on the same volume that goes with the pod. */
  draft: string;
  stream(command: string[], options?: Options): Stream;
  /** Runs a shell script, whose arguments are data and never part of its text. */
  sh(script: string, ...args: string[]): Promise<string>;
}

/** Does `work` in a short-lived pod on the claim. The pod is deleted afterwards, and on Ctrl-C. */
export async function visit<Result>(
  kubectl: Kubectl,
  location: Location & { writable?: boolean },
  work: (visitor: Visitor) => Promise<Result>,
): Promise<Result> {
  const [holder, image = PLAIN_IMAGE] = await Promise.all([
    holderOf(kubectl, location.claim),
    location.image ?? operatorImage(kubectl),
  ]);
  const name = `pso-visitor-${randomBytes(4).toString('hex')}`;
  const interruption = new AbortController();
  const { signal } = interruption;
  const interrupt = (): void => interruption.abort(new Failure('Interrupted', 'interrupted.'));
  const exec = (command: string[], ...flags: string[]): string[] => [
    'exec',
    ...flags,
    name,
    '--container=visitor',
    '--',
    ...command,
  ];
  for (const event of SIGNALS) process.on(event, interrupt);
  try {
    const pod = visitorPod(name, { ...location, image }, location.writable ?? false, holder);
    await kubectl.text(['create', '--filename=-'], pod);
    await untilRunning(kubectl, name, signal);
    return await work({
      path: posix.join(MOUNT, location.path),
      draft: draftFolder(name),
      stream: (command, options) =>
        kubectl.stream(exec(command, `--stdin=${location.writable ?? false}`), { ...options, cancelSignal: signal }),
      sh: (script, ...args) => kubectl.text(exec(['sh', '-ec', script, 'sh', ...args])),
    });
  } catch (error) {
    throw signal.reason ?? error;
  } finally {
    await kubectl.text(['delete', 'pod', name, '--wait=false', '--ignore-not-found']).catch(() => undefined);
    for (const event of SIGNALS) process.off(event, interrupt);
  }
}

/** The node on which a claim that only one node can mount is in use now. */
async function holderOf(kubectl: Kubectl, claimName: string): Promise<string | undefined> {
  const claim = await kubectl.find<V1PersistentVolumeClaim>('persistentvolumeclaim', claimName);
  if (!claim) throw new InputError('NoSuchClaim', `this namespace has no claim named ${claimName}.`);
  if (claim.spec?.accessModes?.some((mode) => mode.endsWith('Many'))) return undefined;
  const pods = await kubectl.list<V1Pod>(
    'pods',
    '--field-selector=spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed',
  );
  const mounts = (pod: V1Pod): boolean | undefined =>
    pod.spec?.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === claimName);
  return pods.find(mounts)?.spec?.nodeName;
}

async function untilRunning(kubectl: Kubectl, name: string, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + START_SECONDS * 1000;
  for (let told = ''; ; await sleep(100, undefined, { signal })) {
    const pod = await kubectl.find<V1Pod>('pod', name);
    if (!pod) throw new Failure('VisitorLost', `pod ${name} was deleted before it started.`);
    const state = stateOf(pod);
    if (state === 'Running') return;
    const { message: why = '' } = troubleOf(pod);
    if (HOPELESS.test(state) || hasEnded(pod.status?.phase) || Date.now() > deadline) throw stuck(state, why);
    if (why && why !== told) process.stderr.write(`Waiting for pod ${name}: ${printable(why)}\n`);
    told = why || told;
  }
}

function stuck(state: string, why: string): Failure {
  const advice = state.includes('Image') ? ' Name another image with --image.' : '';
  return new Failure('VisitorStuck', `the pod that reads the volume did not start (${state}): ${why}.${advice}`);
}
