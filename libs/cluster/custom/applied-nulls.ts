import { isMap, type Schema } from '#kube';
import { fieldSchema } from '../ownership/field-set.js';
import type { Problems } from '../problems.js';
import { checkValue } from './check-value.js';

/** The server drops nulls as it decodes a request. What an apply merges is not decoded again, so its nulls are refused. */
export function checkAppliedNulls(value: unknown, schema: Schema | undefined, path: string, problems: Problems): void {
  if (!schema) return;
  if (value === null) {
    if (schema.default === undefined) checkValue(null, undefined, schema, path, problems);
  } else if (Array.isArray(value)) {
    // Null items survive decoding, and so are checked with the rest.
    value.forEach((item, index) => item && checkAppliedNulls(item, schema.items, `${path}[${index}]`, problems));
  } else if (isMap(value)) {
    for (const key in value) checkAppliedNulls(value[key], fieldSchema(schema, key), `${path}.${key}`, problems);
  }
}
