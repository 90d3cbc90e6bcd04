/** Why something could not be made, in words for the run's status. */
import { ApiError, hasStatus } from '../kube/client.ts';
import type { Resource } from '../kube/objects.ts';
import { Failure, messageOf } from '../system/errors.ts';
import { sentence } from './sentence.ts';

const TEMPLATE_ADVICE = "Correct the role's resources or podTemplate.";

/** Undefined for trouble that passes by itself. */
export function refusal(error: unknown, resource: Resource, name: string): Failure | undefined {
  const isWebhooks = error instanceof ApiError && error.message.includes('webhook');
  if (!isWebhooks && !hasStatus(error, 400, 403, 422)) return undefined;
  const detail = messageOf(error).replace(/^\S+ "[^"]*" is (forbidden|invalid): /, '');
  const what = `The cluster refused ${resource}/${name}: ${sentence(detail)}`;
  if (/(exceeded|failed|insufficient) quota/.test(detail)) {
    return new Failure(
      'QuotaExceeded',
      `${what} Raise the namespace's ResourceQuota, or change what the spec asks for.`,
    );
  }
  if (resource === 'pods' && hasStatus(error, 400, 422)) return new Failure('InvalidPod', `${what} ${TEMPLATE_ADVICE}`);
  return new Failure('Refused', `${what} Change the spec, or the policy that refused it.`);
}

export function unbuildable(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure('InvalidPod', `A podTemplate is not shaped like a pod (${messageOf(error)}). ${TEMPLATE_ADVICE}`);
}

export function nameTaken(kind: 'Pod' | 'Claim', name: string): Failure {
  const advice =
    kind === 'Claim'
      ? 'To use it, apply the run with spec.storage.claimName; otherwise rename the run.'
      : 'Delete it, or rename the run.';
  return new Failure('NameTaken', `${kind} ${name} exists and is not this run's. ${advice}`);
}
