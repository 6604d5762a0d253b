import type { HistoryEvent } from '#events';
import { groupKind, objectId, refId, type KubeObject } from '#kube';
import { Probe } from '#oracles';
import { Controller, type Item, type World } from '#runtime';
import type { Schedule } from './schedule.js';

const MOST_OBJECTS_TRIED = 100;

/** What the calm trial shows of the keys that were there at the start. */
export interface Takeover {
  /** What each read before the first event. */
  firstReads: Map<Item, KubeObject[]>;
  /** Those that ran again after it. */
  active: Set<Item>;
}

/** A snapshot does not say who made an object, but the reconciler does, by making it again. */
export async function remakes(world: World, item: Item, object: KubeObject, parent?: KubeObject): Promise<boolean> {
  const fork = world.fork();
  fork.cluster.restore(object, object.metadata, undefined);
  if (parent) fork.cluster.restore(parent, parent.metadata, parent);
  const { call } = await Probe.run(fork, item);
  const { namespace, name, generateName } = object.metadata;
  return call.entries.some(({ before, after }) => {
    if (before || after?.kind !== object.kind || after.metadata.namespace !== namespace) return false;
    return after.metadata.name === name || (generateName !== undefined && after.metadata.generateName === generateName);
  });
}

/**
 * The same history, had the reconciler made the children that were there at the start. While they count as inputs, a
 * run from scratch inherits whatever is stale in them. `start` is the world before the first reconcile.
 */
export async function withoutInherited(
  start: World,
  { initial, steps }: Schedule,
  { firstReads, active }: Takeover,
): Promise<{ events: HistoryEvent[]; children: KubeObject[] } | undefined> {
  const stored = ({ ref }: HistoryEvent): KubeObject[] => [start.cluster.get(ref, ref) ?? []].flat();
  const deleted = steps.flatMap(({ event }) => (event.action === 'delete' ? stored(event) : []));
  const children = new Map<string, KubeObject>();
  const statusless = new Set<string>();
  let tries = 0;
  for (const ran of active) {
    // With an empty memory, as at the start.
    const item = new Controller(ran.controller.reconciler).item(ran.key);
    const parent = start.cluster.get(item.ref, item.key);
    if (!parent) continue;
    const isOwned = ({ metadata }: KubeObject): boolean =>
      metadata.ownerReferences?.some(({ uid }) => uid === parent.metadata.uid) ?? false;
    const owned = [...item.controller.subscriptions.values()].flatMap(([subscription]) =>
      subscription!.role === 'owns'
        ? start.cluster.list(subscription!.source, { namespace: item.key.namespace }).filter(isOwned)
        : [],
    );
    const candidates = [...owned, ...(firstReads.get(ran) ?? []), ...deleted].filter(
      (object) =>
        groupKind(object) !== groupKind(parent) || isOwned(object) || object.metadata.namespace !== item.key.namespace,
    );
    for (const [id, object] of new Map(candidates.map((candidate) => [objectId(candidate), candidate]))) {
      if (children.has(id) || !start.cluster.get(object, object.metadata) || tries++ >= MOST_OBJECTS_TRIED) continue;
      if (await remakes(start, item, object)) children.set(id, object);
      else if (parent['status'] && (await remakes(start, item, object, { ...parent, status: undefined }))) {
        children.set(id, object);
        statusless.add(objectId(parent));
      }
    }
    if (tries >= MOST_OBJECTS_TRIED) break;
  }
  if (children.size === 0) return undefined;
  const inputs = initial
    .filter(({ ref }) => !children.has(refId(ref)))
    .map((event) =>
      statusless.has(refId(event.ref)) ? { ...event, after: { ...event.after!, status: undefined } } : event,
    );
  return { events: [...inputs, ...steps.map(({ event }) => event)], children: [...children.values()] };
}
