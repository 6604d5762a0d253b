import { getField, isMap, type JsonMap } from '#kube';
import { jsonFieldsOf } from './api-types.js';
import { definitionOf, referenceOf } from './schemas.js';

// As many as kube-apiserver reports.
const MAX_REPORTED = 100;
const MAX_PATH_LENGTH = 256;

/** The paths of the fields that the server drops. In a patch, nulls and `$` directives are not fields. */
export function unknownFields(body: unknown, schema: JsonMap, isPatch: boolean): string[] {
  const found: string[] = [];
  const visit = (value: unknown, declared: unknown, path: string): void => {
    if (!isMap(declared)) return;
    const reference = referenceOf(declared);
    const own = reference && jsonFieldsOf(reference) ? definitionOf(reference) : declared;
    if (Array.isArray(value)) value.forEach((item, index) => visit(item, own['items'], `${path}[${index}]`));
    if (!isMap(value)) return;
    for (const [key, field] of Object.entries(value)) {
      if (isPatch && (field === null || key.startsWith('$'))) continue;
      if (own['x-kubernetes-embedded-resource'] && ['apiVersion', 'kind', 'metadata'].includes(key)) continue;
      const child = getField((own['properties'] ?? {}) as JsonMap, key) ?? own['additionalProperties'];
      const childPath = path ? `${path}.${key}` : key;
      if (child) visit(field, child, childPath);
      else if (own['type'] === 'object' && !own['x-kubernetes-preserve-unknown-fields']) found.push(childPath);
    }
  };
  visit(body, schema, '');
  return found.slice(0, MAX_REPORTED).map((path) => path.slice(0, MAX_PATH_LENGTH));
}
