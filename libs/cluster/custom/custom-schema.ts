import { builtinSchema, isMap, setField, type JsonMap, type Schema } from '#kube';

/** A node of a CRD's schema. `checks` is the OpenAPI that it came from, with its bounds, patterns and enums. */
export interface CustomSchema extends Schema {
  checks?: JsonMap;
  /** What a CRD demands of `metadata.name`. Its `metadata` is otherwise read as any object's is. */
  ownMetadata?: CustomSchema;
}

const LIST_TYPES = ['atomic', 'set', 'map'] as const;

/** Takes any JSON: what makes no sense as a schema constrains nothing. */
export function customSchema(node: unknown, isRoot = false): CustomSchema {
  if (!isMap(node)) return { keepsUnknown: true, nullable: true };
  const { type, properties, items, additionalProperties } = node;
  const listKeys = node['x-kubernetes-list-map-keys'];
  const schema: CustomSchema = {
    type: typeof type === 'string' ? type : undefined,
    default: node['default'] ?? undefined,
    nullable: node['nullable'] === true,
    intOrString: node['x-kubernetes-int-or-string'] === true,
    keepsUnknown: node['x-kubernetes-preserve-unknown-fields'] === true,
    listType: LIST_TYPES.find((listType) => listType === node['x-kubernetes-list-type']),
    listKeys: Array.isArray(listKeys) ? listKeys.map(String) : undefined,
    mapType: node['x-kubernetes-map-type'] === 'atomic' ? 'atomic' : undefined,
    checks: node,
  };
  if (isMap(items)) schema.items = customSchema(items);
  if (schema.items && schema.keepsUnknown) schema.items.keepsUnknown = true;
  if (additionalProperties) schema.additionalProperties = customSchema(additionalProperties);
  if (isMap(properties)) {
    schema.properties = {};
    for (const key in properties) setField(schema.properties, key, customSchema(properties[key]));
  }
  if (isRoot || node['x-kubernetes-embedded-resource'] === true) {
    schema.ownMetadata = schema.properties?.['metadata'];
    const metadata = builtinSchema('meta.v1.ObjectMeta');
    schema.properties = { apiVersion: { type: 'string' }, kind: { type: 'string' }, ...schema.properties, metadata };
  }
  if (isRoot) delete schema.items;
  return schema;
}

export function withoutPruning(schema: Schema): Schema {
  if (schema.ref) return schema;
  const { properties, items, additionalProperties } = schema;
  const fields = Object.entries(properties ?? {}).map(([key, field]) => [key, withoutPruning(field)]);
  return {
    ...schema,
    keepsUnknown: true,
    properties: properties && Object.fromEntries(fields),
    items: items && withoutPruning(items),
    additionalProperties: additionalProperties && withoutPruning(additionalProperties),
  };
}
