import type { HistorySource } from '#events';
import { builtinKind, builtinKinds, groupKind, groupOf, type KubeObject, type ObjectRef } from '#kube';
import { pluralOf } from '#kube-http';
import { CRD } from './manifests.js';

function kindDefinedBy({ spec }: KubeObject): string {
  return `${spec?.names?.kind}.${spec?.group}`;
}

/** Keeps every field and has a status, as a kind without a schema does in the simulated cluster. */
function openDefinition(refs: ObjectRef[]): KubeObject {
  const { apiVersion, kind, namespace } = refs[0]!;
  const [group, plural] = [groupOf(apiVersion), pluralOf(kind)];
  const versions = [...new Set(refs.map((ref) => ref.apiVersion.slice(group.length + 1)))].map((name, index) => ({
    name,
    served: true,
    storage: index === 0,
    subresources: { status: {} },
    schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
  }));
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      annotations: { 'api-approved.kubernetes.io': 'unapproved, made by Relist' },
    },
    spec: {
      group,
      scope: namespace ? 'Namespaced' : 'Cluster',
      names: { kind, plural, singular: kind.toLowerCase(), listKind: `${kind}List` },
      versions,
    },
  };
}

/** CRDs for the log's custom kinds, since most programs exit if one of theirs is missing. The log's own go before made-up ones. */
export async function definitionsOf(source: HistorySource): Promise<KubeObject[]> {
  const definitions = new Map<string, KubeObject>();
  for (const { after } of await source.events([CRD]))
    if (after && !after.metadata.deletionTimestamp) definitions.set(kindDefinedBy(after), after);
  const builtIn = new Set(builtinKinds.map(groupKind));
  for (const kind of await source.kinds()) {
    if (builtIn.has(kind) || definitions.has(kind)) continue;
    const events = await source.events([kind]);
    const refs = events.flatMap(({ ref, after }) =>
      after && !builtinKind(ref) && groupOf(ref.apiVersion).includes('.') ? ref : [],
    );
    if (refs.length > 0) definitions.set(kind, openDefinition(refs));
  }
  return [...definitions.values()];
}
