import { isMap, type Schema } from '#kube';
import { fieldSchema, formatPath, itemStep, SEPARATOR } from './field-set.js';
import { unfitConfiguration } from './merge.js';

function fits(value: unknown, { type, intOrString, format }: Schema): boolean {
  if (intOrString || format === 'quantity' || type === undefined) return true;
  if (type === 'array' || type === 'object') return type === 'array' ? Array.isArray(value) : isMap(value);
  return typeof value === (type === 'integer' ? 'number' : type);
}

/** An apply refuses what other writes prune or leave to validation: unknown fields, wrong types, repeated keys. */
export function checkConfiguration(value: unknown, schema: Schema | undefined, path = ''): void {
  if (!schema || value === null) return;
  if (!fits(value, schema)) throw unfitConfiguration(path, `expected ${schema.type}, got ${JSON.stringify(value)}`);
  if (isMap(value)) {
    for (const key in value) {
      const field = fieldSchema(schema, key);
      const fieldPath = `${path}${SEPARATOR}f:${key}`;
      if (!field && schema.properties && !schema.keepsUnknown)
        throw unfitConfiguration(fieldPath, 'field not declared in schema');
      checkConfiguration(value[key], field, fieldPath);
    }
  } else if (Array.isArray(value)) {
    const steps = new Set<string>();
    for (const item of value) {
      const step = itemStep(item, schema);
      if (schema.listType === 'map' && step === 'k:{}')
        throw unfitConfiguration(path, 'associative list with keys has an element that omits all key fields');
      if (steps.has(step) && (schema.listType === 'map' || schema.listType === 'set')) {
        throw unfitConfiguration(path, `duplicate entries for key ${formatPath(SEPARATOR + step)}`);
      }
      steps.add(step);
      checkConfiguration(item, schema.items, path + SEPARATOR + step);
    }
  }
}
