/** docs/resource.md, from the schema. */
import { schemaOf, type Schema } from '../src/api/crd.ts';
import { API_VERSION, MAX_NAME_LENGTH } from '../src/api/resource.ts';
import { status } from '../src/api/status.ts';
import { recipe, spec } from '../src/api/training.ts';

const code = (text: string): string => `\`${text}\``;

const INTRODUCTION = `<!-- Made by \`npm run generate\` from src/api. Do not edit. -->

# The PSOTraining resource

A run needs a model, a dataset and at least one phase. Everything else has a default.

\`\`\`yaml
apiVersion: ${API_VERSION}
kind: PSOTraining
metadata: {name: geometry}
spec:
  model: {source: Qwen/Qwen2.5-VL-7B-Instruct}
  dataset: {source: hiyouga/geometry3k}
  stageI: {steps: 200}
  stageII: {}
  learner: {gpus: 4}
\`\`\`

The name has at most ${MAX_NAME_LENGTH} characters. \`kubectl explain pso.spec\` shows these fields on a cluster, and \`pso validate FILE\` makes the API server's checks without one. It is stricter in one case: Kubernetes drops a phase or \`lora\` that is left empty (\`stageII:\`), and \`pso validate\` asks for \`{}\`.

${Object.keys(recipe.shape).map(code).join(', ')} decide what the run learns, and cannot change once applied, unless the run has failed in Preparing. [Operations](operations.md#changing-a-run) says when a change to another field takes effect.
`;

export function resourcePage(): string {
  const root = schemaOf(spec);
  const fields = Object.entries(root.properties ?? {});
  const groups = fields.filter(([, field]) => field.properties);
  const plain = Object.fromEntries(fields.filter(([, field]) => !field.properties));
  const seen = new Map<string, string>();
  return [
    INTRODUCTION,
    section('spec', { ...root, properties: plain }, seen),
    ...groups.map(([name, group]) => section(`spec.${name}`, group, seen)),
    section('status', { ...schemaOf(status), description: 'Written by the operator.', required: [] }, seen),
  ].join('\n');
}

/** @param seen Where each group of fields was first listed, so that a repeat can point there. */
function section(path: string, schema: Schema, seen: Map<string, string>): string {
  const rows = (parent: Schema, prefix: string): string[] =>
    Object.entries(parent.properties ?? {}).flatMap(([name, field]) => {
      const inner = field.items ?? field;
      const at = `${prefix}${name}${field.items ? '[]' : ''}`;
      const first = firstListed(inner, `${path}.${at}`, seen);
      const meaning = [field.description, first && `Fields as in ${code(first)}.`, ...rulesOf(field)].filter(Boolean);
      const required = path !== 'status' && parent.required?.includes(name);
      const cells = [code(at), typeOf(inner), required ? 'required' : defaultOf(field), meaning.join(' ')];
      return [`| ${cells.join(' | ')} |`, ...(first ? [] : rows(inner, `${at}.`))];
    });
  firstListed(schema, path, seen);
  const text = [schema.description, ...rulesOf(schema)].filter(Boolean).join(' ');
  const table = ['| Field | Type | Default | Meaning |', '|---|---|---|---|', ...rows(schema, '')];
  return [`## ${path}`, '', text, '', ...table, ''].join('\n');
}

function firstListed({ properties }: Schema, path: string, seen: Map<string, string>): string | undefined {
  if (Object.keys(properties ?? {}).length < 2) return undefined;
  const key = JSON.stringify(properties);
  const first = seen.get(key);
  if (!first) seen.set(key, path);
  return first;
}

function rulesOf(schema: Schema): string[] {
  const messages = schema['x-kubernetes-validations']?.map(({ message }) => message);
  return messages ? [`Rules: ${messages.join('; ')}.`] : [];
}

function typeOf({ type, enum: values, minimum, maximum, exclusiveMinimum, additionalProperties }: Schema): string {
  if (values) return values.map((value) => code(String(value))).join(', ');
  if (additionalProperties) return 'map';
  if (minimum === undefined || minimum <= -(2 ** 31)) return String(type);
  const from = `${type}, ${exclusiveMinimum ? 'above ' : ''}${minimum}`;
  if (maximum !== undefined && maximum < 2 ** 31 - 1) return `${from} to ${maximum}`;
  return exclusiveMinimum ? from : `${from} or more`;
}

function defaultOf({ default: value }: Schema): string {
  return value === undefined || typeof value === 'object' ? '' : code(JSON.stringify(value).replaceAll('"', ''));
}
