import type { HistoryEvent } from '#events';
import { groupKind, objectId, refOf, type KubeObject } from '#kube';
import { historyOf } from '#oracles';
import type { Item } from '#runtime';
import { groupBy, interleave } from '../lists.js';
import { asWritten, completed, withoutClusterIp } from '../scenario/event-bodies.js';
import { remakes } from '../scenario/inherited.js';
import type { Judge } from '../trial/judge.js';
import type { Trial } from '../trial/trial.js';

export const WHAT_IF_FILE = '(what-if)';
const UNTOUCHED_KINDS = new Set(['Namespace', 'CustomResourceDefinition', 'Node']);

/** Endings that the log lacks: a child is deleted, or an input is deleted and made again. Kinds take turns. */
export async function whatIfEndings(judge: Judge, most: number): Promise<HistoryEvent[][]> {
  const calm = await judge.calm();
  const { cluster } = calm.world;
  const users = new Map<string, { object: KubeObject; item: Item }>();
  const use = (used: KubeObject, item: Item): void => {
    const object = cluster.get(used, used.metadata);
    if (!object || object.metadata.deletionTimestamp || UNTOUCHED_KINDS.has(object.kind)) return;
    if (!users.has(objectId(object))) users.set(objectId(object), { object, item });
  };
  for (const { by, after, before } of calm.world.journal) if (by?.item && after && !before) use(after, by.item);
  for (const { items } of calm.manager.controllers) {
    for (const item of items.values())
      for (const read of item.last?.reads ?? []) for (const object of read.items) use(object, item);
  }

  const sequence = judge.subject.events.reduce((last, event) => Math.max(last, event.sequence), 0) + 1;
  const place = { file: WHAT_IF_FILE, line: 0, actor: 'what-if' };
  const endings: HistoryEvent[][] = [];
  for (const { object, item } of interleave(groupBy([...users.values()], ({ object }) => groupKind(object))).slice(
    0,
    most,
  )) {
    const ref = refOf(object);
    const ending: HistoryEvent[] = [{ ...place, sequence, action: 'delete', ref }];
    const input = judge.inputs().final.get(ref, ref);
    if (input && !(await isChild(calm, object, item))) {
      const fresh = withoutClusterIp(asWritten(input));
      fresh.metadata.finalizers = undefined;
      const after = groupKind(ref) === groupKind(item.ref) ? { ...fresh, status: undefined } : fresh;
      ending.push(completed({ ...place, sequence: sequence + 1, action: 'create', ref, after }));
    }
    endings.push(ending);
  }
  return endings;
}

async function isChild(calm: Trial, object: KubeObject, item: Item): Promise<boolean> {
  if (historyOf(calm, objectId(object)).findLast(({ before }) => !before)?.by) return true;
  if (object.metadata.ownerReferences?.some((owner) => owner.controller && groupKind(owner) === groupKind(item.ref)))
    return true;
  return remakes(calm.world, item, object);
}
