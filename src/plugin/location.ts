import { posix } from 'node:path';
import type { V1Deployment, V1Toleration } from '@kubernetes/client-node';
import { CLAIM_SCHEME, notAClaimAddress, parseClaimAddress } from '../api/claim-address.ts';
import { role } from '../api/phase.ts';
import { InputError } from '../system/errors.ts';
import type { Kubectl } from './kubectl.ts';
import { getTraining } from './trainings.ts';

/** A place on a claim, and what a pod needs to get at it. */
export interface Location {
  claim: string;
  /** Relative to the claim's root, which is `.`. */
  path: string;
  image?: string;
  imagePullSecrets?: { name: string }[];
  /** Where its run goes, or last went. That node may be gone. */
  node?: string;
  /** Its run's, as a local volume may be on a tainted node. */
  tolerations?: V1Toleration[];
}

export function parseLocation(address: string): Location {
  const parts = parseClaimAddress(address);
  if (!parts) throw new InputError('InvalidSource', notAClaimAddress(address));
  return below({ claim: parts.claim, path: '.' }, parts.path);
}

export function below(location: Location, path: string): Location {
  if (path.split('/').includes('..')) throw new InputError('InvalidSource', `the path ${path} must not contain "..".`);
  return { ...location, path: posix.join(location.path, path, '.') };
}

export function addressOf({ claim, path }: Location): string {
  return `${CLAIM_SCHEME}${posix.join(claim, path)}`;
}

/** A run's output folder. Once the resource is deleted, its pvc:// address still leads there. */
export async function outputOf(kubectl: Kubectl, run: string): Promise<Location> {
  if (run.startsWith(CLAIM_SCHEME)) return parseLocation(run);
  const { spec, status } = await getTraining(kubectl, run);
  if (!status.claimName || status.phases.length === 0)
    throw new InputError('NoOutput', `${run} has not started, so it has no output yet.`);
  return {
    claim: status.claimName,
    path: run,
    image: status.image,
    imagePullSecrets: spec.imagePullSecrets,
    node: status.node,
    tolerations: role.options.flatMap((name) => (spec[name].podTemplate?.spec?.tolerations ?? []) as V1Toleration[]),
  };
}

export async function operatorImage(kubectl: Kubectl): Promise<string | undefined> {
  const [operator] = await kubectl
    .list<V1Deployment>('deployments', '--all-namespaces', '--selector=app.kubernetes.io/name=pso-operator')
    .catch(() => []);
  return operator?.spec?.template.spec?.containers[0]?.image;
}
