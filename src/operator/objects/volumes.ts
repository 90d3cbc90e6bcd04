import { parseClaimAddress } from '../../api/claim-address.ts';
import { DEMO_MODEL } from '../../api/model.ts';
import type { Phase } from '../../api/phase.ts';
import type { Spec } from '../../api/training.ts';
import type { Container, PodSpec } from '../../kube/objects.ts';
import type { Member } from '../../plan/gang.ts';
import { sourcesOf } from '../../plan/phases.ts';
import type { Assignment } from '../../plan/protocol.ts';
import { claimNameOf, labelsOf, type Training } from '../training.ts';

const ROOT = '/pso';
const SOURCES = '/sources';
export const SCRATCH = '/scratch';

export function foldersOf({ metadata }: Training): Assignment['folders'] {
  return { output: `${ROOT}/${metadata.name}`, cache: `${ROOT}/.cache`, base: ROOT, claims: SOURCES };
}

/** The claims that pvc:// sources name. Preparing copies the data, but every phase reads a model where it is. */
export function sourceClaims(spec: Spec, phase?: Phase): string[] {
  const sources = phase === 'Preparing' ? sourcesOf(spec) : [spec.model.source, spec.stageII?.judge?.source ?? ''];
  // Preparing explains an address that is malformed.
  return [...new Set(sources.flatMap((source) => parseClaimAddress(source)?.claim ?? []))];
}

/** The claims that the user must provide. */
export function namedClaims(training: Training, phase?: Phase): string[] {
  const { spec } = training;
  const sources = sourceClaims(spec, phase).filter((name) => name !== claimNameOf(training));
  return [...(spec.storage.claimName ? [spec.storage.claimName] : []), ...sources];
}

/** It has no owner, so that it outlives the resource. */
export function newClaim(training: Training): object {
  const { storage, model } = training.spec;
  return {
    metadata: { name: claimNameOf(training), labels: labelsOf(training) },
    spec: {
      accessModes: [storage.accessMode ?? 'ReadWriteOnce'],
      storageClassName: storage.storageClassName,
      resources: { requests: { storage: storage.size ?? (model.source === DEMO_MODEL ? '1Gi' : '500Gi') } },
    },
  };
}

export interface Storage {
  volumes: NonNullable<PodSpec['volumes']>;
  mounts: NonNullable<Container['volumeMounts']>;
}

/** The run's claim, and these source claims. */
export function claimStorage(training: Training, sources: string[]): Storage {
  const own = claimNameOf(training);
  // A pod that names one claim in two volumes never starts.
  const volumeOf = (claim: string): string => (claim === own ? 'output' : `source-${sources.indexOf(claim)}`);
  return {
    volumes: [...new Set([own, ...sources])].map((claimName) => ({
      name: volumeOf(claimName),
      persistentVolumeClaim: { claimName, readOnly: claimName !== own },
    })),
    mounts: [
      { name: 'output', mountPath: ROOT },
      ...sources.map((claim) => ({ name: volumeOf(claim), mountPath: `${SOURCES}/${claim}`, readOnly: true })),
    ],
  };
}

export function storageOf(training: Training, phase: Phase, member: Member): Storage {
  const { spec } = training;
  const { volumes, mounts } = claimStorage(
    training,
    sourceClaims(spec, member.role === 'coordinator' ? phase : undefined),
  );
  // Every step's weights reach vLLM through the scratch folder.
  volumes.push({ name: 'tmp', emptyDir: {} }, { name: 'scratch', emptyDir: member.vllm ? { medium: 'Memory' } : {} });
  mounts.push({ name: 'tmp', mountPath: '/tmp' }, { name: 'scratch', mountPath: SCRATCH });
  if (member.engines === 0) return { volumes, mounts };
  // NCCL needs far more shared memory than a container's default of 64 MiB.
  const sizeLimit = spec[member.role].resources?.limits?.memory?.toString();
  return {
    volumes: [...volumes, { name: 'shm', emptyDir: { medium: 'Memory', sizeLimit } }],
    mounts: [...mounts, { name: 'shm', mountPath: '/dev/shm' }],
  };
}
