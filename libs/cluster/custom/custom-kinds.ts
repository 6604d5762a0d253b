import { isMap, type KindInfo, type KubeObject, type Schema } from '#kube';
import type { Struct } from '../types.js';
import { customSchema } from './custom-schema.js';

export interface CustomKindInfo extends KindInfo {
  /** The fields, other than name and namespace, that a field selector may use. */
  selectableFields: string[];
  /** Whether the other versions are stored as this one, with no webhook to convert them. */
  storesOthers: boolean;
}

const VERBS = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];
const listOf = <T>(value: unknown): T[] => (Array.isArray(value) ? value : []);

/** The versions that a CRD serves. It may be a recorded v1beta1 CRD, or a hand-written one with parts missing. */
export function customKinds(definition: KubeObject): CustomKindInfo[] {
  const spec: Struct = definition['spec'] ?? {};
  const { kind, plural, singular, shortNames, categories } = spec['names'] ?? {};
  if (typeof kind !== 'string' || typeof spec['group'] !== 'string') return [];
  const listed = listOf<Struct>(spec['versions']).filter(isMap);
  const versions: Struct[] = listed.length > 0 || !spec['version'] ? listed : [{ name: spec['version'] }];
  const prunes = !(spec['preserveUnknownFields'] ?? definition.apiVersion.endsWith('/v1beta1'));
  const served = versions.filter((version) => version['served'] !== false);
  return served.map((version) => {
    const subresources = ['status', 'scale'].filter(
      (name) => (version['subresources'] ?? spec['subresources'])?.[name],
    );
    const openApi: unknown = (version['schema'] ?? spec['validation'])?.openAPIV3Schema;
    const info = {
      apiVersion: `${spec['group']}/${version['name']}`,
      kind,
      plural: String(plural || definition.metadata.name.split('.')[0]),
      singular: String(singular || kind.toLowerCase()),
      namespaced: spec['scope'] !== 'Cluster',
      hasStatus: subresources.includes('status'),
      shortNames: listOf<string>(shortNames),
      categories: listOf<string>(categories),
      verbs: VERBS,
      subresources,
      storesOthers: version['storage'] === true && spec['conversion']?.strategy !== 'Webhook',
      selectableFields: listOf<Struct>(version['selectableFields']).map((field) =>
        String(field?.['jsonPath']).slice(1),
      ),
    };
    let schema: Schema | undefined;
    const get = (): Schema | undefined =>
      prunes && isMap(openApi) ? (schema ??= customSchema(openApi, true)) : undefined;
    return Object.defineProperty(info, 'schema', { get });
  });
}
