import { z } from 'zod';
import { MAX_NAME_LENGTH, PLURAL } from './resource.ts';
import { status } from './status.ts';
import { GROUP, KIND, recipe, spec, VERSION } from './training.ts';

/** The part of OpenAPI that a CRD takes. */
export interface Schema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  'x-kubernetes-validations'?: { rule: string; message: string }[];
  /** From `.meta({ crd })`: what to say instead of zod's own translation. */
  crd?: Schema;
}

/** Kubernetes wants a structural schema, and refuses unknown fields by itself. */
function structural({ crd, properties, additionalProperties, items, ...rest }: Schema): Schema {
  if (crd) return { ...crd, ...(rest.description && { description: rest.description }) };
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, structural(field)] as const);
  return {
    ...rest,
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(typeof additionalProperties === 'object' && { additionalProperties: structural(additionalProperties) }),
    ...(items && { items: structural(items) }),
  };
}

export function schemaOf(type: z.ZodType): Schema {
  return structural(z.toJSONSchema(type, { target: 'openapi-3.0', io: 'input' }) as Schema);
}

/** The run failed while preparing, so nothing has come of its recipe yet. */
const UNPREPARED =
  "has(oldSelf.status) && oldSelf.status.phase == 'Failed' && " +
  'size(oldSelf.status.phases) == 1 && !has(oldSelf.status.phases[0].completionTime)';

function unchanged(field: string, message: string, unless = 'false'): object {
  const [now, before] = [`self.spec.${field}`, `oldSelf.spec.${field}`];
  return {
    rule: `(has(${now}) ? has(${before}) && ${now} == ${before} : !has(${before})) || ${unless}`,
    fieldPath: `.spec.${field}`,
    reason: 'FieldValueForbidden',
    message: `cannot change, because ${message}`,
  };
}

const LEARNS =
  'it decides what the run learns: apply it under a new name. Only a run that failed in Preparing takes the edit';
const TRANSITIONS = [
  ...Object.keys(recipe.shape).map((field) => unchanged(field, LEARNS, UNPREPARED)),
  unchanged('storage.claimName', "it holds the run's checkpoints: apply it under a new name"),
];

const COLUMNS = [
  { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
  { name: 'Step', type: 'string', jsonPath: '.status.progress.steps' },
  { name: 'Reward', type: 'number', jsonPath: '.status.progress.reward' },
  { name: 'Accuracy', type: 'number', jsonPath: '.status.progress.accuracy' },
  { name: 'Left', type: 'string', jsonPath: '.status.progress.timeLeft' },
  { name: 'Obstacle', type: 'string', jsonPath: '.status.obstacle.reason' },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  { name: 'Model', type: 'string', jsonPath: '.spec.model.source', priority: 1 },
  { name: 'Claim', type: 'string', jsonPath: '.status.claimName', priority: 1 },
];

export function customResourceDefinition(): object {
  const openAPIV3Schema = {
    type: 'object',
    description: 'One post-training run of a vision-language model: cold start, Stage I, Stage II and evaluation.',
    required: ['spec'],
    'x-kubernetes-validations': TRANSITIONS,
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object', properties: { name: { type: 'string', maxLength: MAX_NAME_LENGTH } } },
      spec: { ...schemaOf(spec), description: 'What to train, and where.' },
      status: { ...schemaOf(status), description: 'How the run is going.' },
    },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    // Deleting a CRD deletes every run, so no deployment tool may prune it.
    metadata: {
      name: `${PLURAL}.${GROUP}`,
      annotations: { 'helm.sh/resource-policy': 'keep', 'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false' },
    },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind: KIND, plural: PLURAL, singular: KIND.toLowerCase(), shortNames: ['pso'] },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: COLUMNS,
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}
