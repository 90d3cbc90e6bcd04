import { z } from 'zod';

/** A check across fields, stated for the API server (`cel`) and for `pso validate` (`holds`). Tests compare the two. */
export interface Rule<Value> {
  cel: string;
  holds: (value: Value) => boolean;
  message: string;
}

export function withRules<Schema extends z.ZodType>(schema: Schema, rules: Rule<z.output<Schema>>[]): Schema {
  const checked = rules.reduce((next, { holds, message }) => next.refine(holds, message), schema);
  return checked.meta({ 'x-kubernetes-validations': rules.map(({ cel, message }) => ({ rule: cel, message })) });
}

export function exclusive<Value extends object>(a: keyof Value & string, b: keyof Value & string): Rule<Value> {
  return {
    cel: `!(has(self.${a}) && has(self.${b}))`,
    holds: (value) => value[a] === undefined || value[b] === undefined,
    message: `set ${a} or ${b}, not both`,
  };
}

export const count = (min: number, max: number): z.ZodNumber => z.int32().min(min).max(max);

export const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'must be a Kubernetes name, of lower-case letters, digits, - and .');

export const httpUrl = z
  .string()
  .max(2048)
  .regex(/^https?:\/\/[^ ]+$/, 'must be a URL that starts with http:// or https://');

export const secretKey = z.strictObject({
  name: objectName.describe('A Secret in the same namespace.'),
  key: z.string().min(1).max(253).default('token').describe('The key within the Secret.'),
});
