import type { JsonMap, ObjectType } from '#kube';
import { jsonFieldsOf, messageOfKind } from './api-types.js';

export const OBJECT_META = 'meta.v1.ObjectMeta';
export const SCHEMA_PREFIX = '#/components/schemas/';

const INT_OR_STRING = { 'x-kubernetes-int-or-string': true };
const ANY = { 'x-kubernetes-preserve-unknown-fields': true };
const SCALARS: Record<string, JsonMap> = {
  string: { type: 'string' },
  bytes: { type: 'string', format: 'byte' },
  bool: { type: 'boolean' },
  int32: { type: 'integer', format: 'int32' },
  int64: { type: 'integer', format: 'int64' },
  float64: { type: 'number', format: 'double' },
  Time: { type: 'string', format: 'date-time' },
  MicroTime: { type: 'string', format: 'date-time' },
  Strings: { type: 'array', items: { type: 'string' } },
  Quantity: INT_OR_STRING,
  IntOrString: INT_OR_STRING,
};

const definitions = new Map<string, JsonMap>();

/** The OpenAPI schema of one of the Go structs. It refers to the others by name. */
export function definitionOf(message: string): JsonMap {
  if (!definitions.has(message)) {
    const properties = jsonFieldsOf(message)!.map(({ name, type, patchStrategy, patchMergeKey }) => [
      name,
      {
        ...schemaOf(type),
        'x-kubernetes-patch-strategy': patchStrategy || undefined,
        'x-kubernetes-patch-merge-key': patchMergeKey,
      },
    ]);
    definitions.set(message, { type: 'object', properties: Object.fromEntries(properties) });
  }
  return definitions.get(message)!;
}

function schemaOf(type: string): JsonMap {
  if (type.startsWith('[]')) return { type: 'array', items: schemaOf(type.slice(2)) };
  if (type.startsWith('{}')) return { type: 'object', additionalProperties: schemaOf(type.slice(2)) };
  // Whatever stands beside a `$ref` is ignored, so it goes in an `allOf`, where kubectl looks for it.
  return SCALARS[type] ?? (type.includes('.') ? { allOf: [{ $ref: SCHEMA_PREFIX + type }] } : ANY);
}

/** The name of the struct that a schema stands for, if it is a reference. */
export function referenceOf(schema: JsonMap): string | undefined {
  const reference = (schema['allOf'] as { $ref?: string }[] | undefined)?.[0]?.$ref;
  return reference?.startsWith(SCHEMA_PREFIX) ? reference.slice(SCHEMA_PREFIX.length) : undefined;
}

/** The schema of a whole object: a CRD's, a built-in kind's, or one that allows anything. */
export function objectSchema(type: ObjectType & { openApiSchema?: JsonMap }): JsonMap {
  const message = messageOfKind(type);
  const schema = type.openApiSchema ?? (message ? definitionOf(message) : { type: 'object', ...ANY });
  const common = { apiVersion: SCALARS['string'], kind: SCALARS['string'], metadata: schemaOf(OBJECT_META) };
  return { ...schema, properties: { ...(schema['properties'] as JsonMap | undefined), ...common } };
}
