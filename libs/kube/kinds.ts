import { KINDS, TYPES } from './builtin.generated.js';
import { groupKind, groupOf, type ObjectType } from './object.js';
import type { Schema } from './schema.js';

export { KUBERNETES_VERSION } from './builtin.generated.js';

/** One version of a kind, as discovery describes it. */
export interface KindInfo extends ObjectType {
  plural: string;
  singular: string;
  namespaced: boolean;
  /** Whether `status` is a subresource. */
  hasStatus: boolean;
  shortNames: string[];
  categories: string[];
  verbs: string[];
  subresources: string[];
  readonly schema?: Schema;
}

const linkedTypes = new Map<string, Schema>();

/** The schema of a built-in Go type, such as `meta.v1.ObjectMeta`. */
export function builtinSchema(ref: string): Schema {
  let schema = linkedTypes.get(ref);
  if (!schema) linkedTypes.set(ref, (schema = { ...link(JSON.parse(TYPES[ref]!) as Schema), ref }));
  return schema;
}

function link(schema: Schema): Schema {
  if (schema.ref) return { ...builtinSchema(schema.ref), ...schema };
  if (schema.items) schema.items = link(schema.items);
  if (schema.additionalProperties) schema.additionalProperties = link(schema.additionalProperties);
  for (const key in schema.properties) schema.properties[key] = link(schema.properties[key]!);
  return schema;
}

/** Every kind and version that kube-apiserver serves by default. A group's preferred version comes first. */
export const builtinKinds: KindInfo[] = KINDS.map((text) => {
  const { ref, ...info } = JSON.parse(text) as Omit<KindInfo, 'hasStatus'> & { ref: string };
  const kind = { ...info, hasStatus: info.subresources.includes('status') };
  // Not enumerable, so that copying or printing a kind does not load its schema.
  return Object.defineProperty(kind, 'schema', { get: () => builtinSchema(ref) });
});

const versionsByKind = new Map<string, KindInfo[]>();
for (const info of builtinKinds) {
  versionsByKind.set(groupKind(info), [...(versionsByKind.get(groupKind(info)) ?? []), info]);
}

/** A version that is no longer served, or not yet, has the names and scope of the preferred one, and no schema. */
export function builtinKind(type: ObjectType): KindInfo | undefined {
  const versions = versionsByKind.get(groupKind(type));
  if (!versions) return undefined;
  for (const info of versions) if (info.apiVersion === type.apiVersion) return info;
  return { ...versions[0]!, apiVersion: type.apiVersion };
}

/** The kind behind a resource such as `deployments`, in `version` if that is served. */
export function builtinKindOfResource(group: string, plural: string, version?: string): KindInfo | undefined {
  const versions = builtinKinds.filter((info) => info.plural === plural && groupOf(info.apiVersion) === group);
  return versions.find((info) => info.apiVersion.split('/').pop() === version) ?? versions[0];
}
