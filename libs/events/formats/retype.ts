import { builtinKind, builtinSchema, getField, isMap, setField, type Schema } from '#kube';
import { textOf } from './format.js';

export const NUMBERS_AS_TEXT =
  'its numbers were exported as text, and can be restored only in whole objects of built-in kinds';

/** Gives back the numbers and booleans that an export wrote as text. False if the object's kind has no known schema. */
export function restoreTypes(object: unknown): boolean {
  if (!isMap(object) || object.kind === 'Status') return true;
  const schema = builtinKind({ apiVersion: textOf(object.apiVersion) ?? '', kind: textOf(object.kind) ?? '' })?.schema;
  retyped(object, schema ?? { properties: { metadata: builtinSchema('meta.v1.ObjectMeta') } });
  return schema !== undefined;
}

function retyped(value: unknown, schema: Schema | undefined): unknown {
  if (!schema) return value;
  if (typeof value === 'string') {
    if (schema.type === 'boolean' && /^(true|false)$/.test(value)) return value === 'true';
    // A port's name cannot be all digits.
    return (schema.type === 'integer' || schema.intOrString) && /^-?\d+$/.test(value) ? Number(value) : value;
  }
  if (Array.isArray(value)) return value.map((item) => retyped(item, schema.items));
  if (!isMap(value)) return value;
  for (const key in value) {
    const known =
      ((schema.properties && getField(schema.properties, key)) as Schema | undefined) ?? schema.additionalProperties;
    const field = retyped(value[key], known);
    if (field !== value[key]) setField(value, key, field);
  }
  return value;
}
