// Go reports a read by keys and versions. The observation holds the objects themselves.
import { groupKind, idOf, labelRequirements, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import type { ApiCall, ApiOutcome } from '#kube-http';
import type { ListOptions } from '#sdk';
import type { Read, World } from '#trial';
import type { CachedGet, CachedList } from '#wasm';
import type { WatchFeed } from './watch-feed.js';

export function cachedGet(world: World, feed: WatchFeed, { type, key, resourceVersion }: CachedGet): Read {
  const kind = groupKind(type);
  const isCurrent = world.cluster.get(type, key)?.metadata.resourceVersion === resourceVersion;
  const position = isCurrent ? world.seen.writes.length : feed.positionOf(kind);
  const items = resourceVersion === undefined ? [] : versionOf(world, type, key, resourceVersion);
  return { kind, type, id: idOf(type, key), query: undefined, position, items, implied: false };
}

export function cachedList(world: World, feed: WatchFeed, list: CachedList): Read {
  const { type, index, location } = list;
  const kind = groupKind(type);
  const query = queryOf(list);
  if (index) query.fields = { [index.name]: index.value };
  const items = list.items.flatMap((item) => versionOf(world, type, item, item.resourceVersion));
  return { kind, type, id: undefined, query, position: feed.positionOf(kind), items, implied: false, location };
}

/** A get or a List that went to the server. */
export function liveRead({ cluster, seen }: World, call: ApiCall, { object }: ApiOutcome): Read {
  const { kind, type, namespace, name, fieldSelector } = call;
  const read = { kind, type, position: seen.writes.length, implied: false };
  if (name) return { ...read, id: idOf(type, { namespace, name }), query: undefined, items: object ? [object] : [] };
  const query = queryOf(call);
  return { ...read, id: undefined, query, items: cluster.list(type, { ...query, fields: fieldSelector }) };
}

function queryOf({ namespace, labelSelector }: Pick<CachedList, 'namespace' | 'labelSelector'>): ListOptions {
  if (!labelSelector) return { namespace };
  const requirements = labelRequirements(labelSelector);
  const labels: Record<string, string> = {};
  for (const { key, operator, values: [value, other] = [] } of requirements) {
    // Only plain labels can be indexed.
    if (operator !== 'In' || value === undefined || other !== undefined) return { namespace, labels: labelSelector };
    labels[key] = value;
  }
  return { namespace, labels };
}

/** Empty if neither the cluster nor its past has the object. */
function versionOf({ cluster, seen }: World, type: ObjectType, key: ObjectKey, version: string): KubeObject[] {
  const current = cluster.get(type, key);
  if (current?.metadata.resourceVersion === version) return [current];
  const id = idOf(type, key);
  const replaced = seen.writes.findLast(
    (write) => write.id === id && write.before?.metadata.resourceVersion === version,
  );
  const object = replaced?.before ?? current;
  return object ? [object] : [];
}
