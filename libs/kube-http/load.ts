import type { Cluster } from '#cluster';
import { groupKind, type KubeObject } from '#kube';
import { eventConversion } from './event-conversion.js';

const STANDARD_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];
const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };

/** Stores recorded objects as they are, and the Namespaces that they and every cluster imply. */
export function loadObjects(cluster: Cluster, objects: readonly KubeObject[]): void {
  // A CRD decides how its objects are stored, so it goes first.
  const rank = ({ kind }: KubeObject): number => (kind === 'CustomResourceDefinition' ? 0 : 1);
  for (const object of objects.toSorted((a, b) => rank(a) - rank(b))) {
    store(cluster, groupKind(object) === 'Event.events.k8s.io' ? eventConversion.toStored(object) : object);
  }
  for (const name of new Set([
    ...STANDARD_NAMESPACES,
    ...objects.flatMap(({ metadata }) => metadata.namespace ?? []),
  ])) {
    if (!cluster.get(NAMESPACE, { name })) cluster.put({ ...NAMESPACE, metadata: { name } });
  }
}

function store(cluster: Cluster, object: KubeObject): void {
  const { deletionTimestamp, ...metadata } = object.metadata;
  const stored = cluster.put({ ...object, metadata });
  // Marked behind the garbage collector's back, which would finish a deletion that was stuck at the time.
  if (deletionTimestamp)
    cluster.restore(stored, stored.metadata, { ...stored, metadata: { ...stored.metadata, deletionTimestamp } });
}
