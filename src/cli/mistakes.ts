/** Turns zod's findings in a manifest into sentences. */
import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';

type Issue = z.core.$ZodIssue;

const MAX_SHOWN = 10;
const LONGEST_SHOWN = 60;

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of fields',
  record: 'a set of fields',
};

/** One sentence for each field at fault. */
export function explain(schema: z.ZodType, issues: Issue[]): string {
  const sentences = new Map<string, string>();
  const say = (path: PropertyKey[], predicate: string): void => {
    const field = z.core.toDotPath(path) || 'the document';
    if (!sentences.has(field)) sentences.set(field, `${field}${predicate}`);
  };
  // A mistyped field also shows as a missing one, or as a broken rule: say only the cause.
  const unknown = issues.filter((issue) => issue.code === 'unrecognized_keys');
  for (const { path, keys } of unknown) {
    for (const key of keys) say([...path, key], ` is not a field${suggestion(key, fieldsAt(schema, path))}`);
  }
  for (const issue of issues) {
    const follows = issue.code === 'custom' || issue.input === undefined;
    if (issue.code !== 'unrecognized_keys' && !(follows && unknown.length > 0)) say(issue.path, `${fault(issue)}.`);
  }
  return [...sentences.values()].slice(0, MAX_SHOWN).join('\n');
}

function fault(issue: Issue): string {
  if (issue.code === 'custom') return `: ${issue.message}`;
  if (issue.code === 'invalid_key') return ' is not a name that Kubernetes allows';
  if (issue.input === undefined) return ' is missing';
  if (issue.code === 'invalid_format' && String(issue.input).length > LONGEST_SHOWN) return ` ${demand(issue)}`;
  return ` ${demand(issue)}, but is ${shown(issue.input)}`;
}

function demand(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${KINDS[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be ${new Intl.ListFormat('en', { type: 'disjunction' }).format(issue.values.map(String))}`;
    case 'too_small':
      return bound(issue.origin, issue.inclusive ? 'at least' : 'more than', issue.minimum);
    case 'too_big':
      return bound(issue.origin, issue.inclusive ? 'at most' : 'less than', issue.maximum);
    default:
      return issue.message.replace(/^Invalid string: /, '');
  }
}

function bound(origin: string, relation: string, limit: number | bigint): string {
  const unit = { string: 'character', array: 'item' }[origin];
  return unit ? `must have ${relation} ${limit} ${unit}${limit === 1 ? '' : 's'}` : `must be ${relation} ${limit}`;
}

function shown(value: unknown): string {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'object' && value !== null) return 'a set of fields';
  if (typeof value !== 'string') return String(value);
  return value.length > LONGEST_SHOWN ? `${value.length} characters long` : JSON.stringify(value);
}

function suggestion(key: string, fields: string[]): string {
  const plain = fields.map((field) => field.toLowerCase());
  const typed = key
    .slice(0, 100)
    .toLowerCase()
    .replace(/[-_]/g, '')
    .replace(/^stage([12])$/, (_, number: string) => `stage${'i'.repeat(Number(number))}`);
  const nearest = closest(typed, plain);
  if (distance(typed, nearest) <= Math.max(2, typed.length / 4))
    return `: did you mean ${fields[plain.indexOf(nearest)]}?`;
  return `: the fields here are ${fields.join(', ')}.`;
}

function fieldsAt(schema: z.core.$ZodType, path: PropertyKey[]): string[] {
  const { def } = schema._zod;
  if ('innerType' in def) return fieldsAt(def.innerType as z.ZodType, path);
  if (schema instanceof z.ZodArray) return fieldsAt(schema.element, path.slice(1));
  const { shape } = schema as z.ZodObject;
  return path.length > 0 ? fieldsAt(shape[String(path[0])] as z.ZodType, path.slice(1)) : Object.keys(shape);
}
