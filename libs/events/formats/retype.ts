import { builtinKind, builtinSchema, getField, isMap, setField, type Schema } from '#kube';
import { textOf } from './format.js';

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
  for (const [key, field] of Object.entries(isMap(value) ? value : {})) {
    const known = (getField(schema.properties ?? {}, key) as Schema | undefined) ?? schema.additionalProperties;
    setField(value as Record<string, unknown>, key, retyped(field, known));
  }
  return value;
}
