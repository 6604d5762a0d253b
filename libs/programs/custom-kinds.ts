import type { HistoryEvent, HistorySource } from '#events';
import { builtinKind, builtinKinds, groupKind, groupOf, refOf, type KubeObject, type ObjectRef } from '#kube';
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

/**
 * Events that define the log's custom kinds from the very start, since most programs exit if one of theirs is missing.
 * The module's manifests go before the log's CRDs, and those before made-up ones.
 */
export async function definitionEvents(source: HistorySource, installed: KubeObject[]): Promise<HistoryEvent[]> {
  const given = new Set(installed.filter((object) => groupKind(object) === CRD).map(kindDefinedBy));
  const definitions = new Map<string, HistoryEvent>();
  const define = ({ sequence, file, line }: HistoryEvent, after: KubeObject): unknown =>
    given.has(kindDefinedBy(after)) ||
    definitions.set(kindDefinedBy(after), { sequence, file, line, action: 'exists', ref: refOf(after), after });

  for (const event of await source.events([CRD]))
    if (event.after && !event.after.metadata.deletionTimestamp) define(event, event.after);
  const builtIn = new Set(builtinKinds.map(groupKind));
  for (const kind of await source.kinds()) {
    if (builtIn.has(kind) || given.has(kind) || definitions.has(kind)) continue;
    const events = (await source.events([kind])).filter(
      ({ ref, after }) => after && !builtinKind(ref) && groupOf(ref.apiVersion).includes('.'),
    );
    if (events[0]) define(events[0], openDefinition(events.map(({ ref }) => ref)));
  }
  return [...definitions.values()];
}
