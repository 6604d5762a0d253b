import type { HistoryEvent } from '#events';
import { groupKind, objectId, refId, refOf, type KubeObject } from '#kube';
import { finalStateOf, presumedReads, remade, seesInside, type Trial } from '#oracles';
import {
  asWritten,
  completed,
  groupBy,
  interleave,
  isOwnCreation,
  objectOf,
  Subjects,
  withoutClusterIp,
  type QueueKey,
} from '#trial';
import type { Lab } from '../lab/lab.js';

export const WHAT_IF_FILE = '(what-if)';
const UNTOUCHED_KINDS = new Set(['Namespace', 'CustomResourceDefinition', 'Node']);
/** Where a trial takes seconds, an ending holds this many objects of one kind. */
const OBJECTS_IN_SLOW_ENDING = 10;

interface Used {
  object: KubeObject;
  /** A key that made or read it, where that can be seen. */
  key: QueueKey | undefined;
}

/** Endings that the log lacks: a child is deleted, or an input is deleted and made again. Kinds take turns. */
export async function whatIfEndings(lab: Lab, most: number): Promise<HistoryEvent[][]> {
  const { repaired: trial } = await finalStateOf(await lab.baseline());
  const isChild = childTest(trial);
  const written = new Set(trial.seen.writes.filter(({ by }) => by).map(({ id }) => id));
  const lastSequence = lab.given.events.reduce((last, event) => Math.max(last, event.sequence), 0);

  async function endingOf(group: Used[]): Promise<HistoryEvent[]> {
    const ending: HistoryEvent[] = [];
    const place = (): Pick<HistoryEvent, 'sequence' | 'file' | 'line' | 'actor'> => ({
      sequence: lastSequence + ending.length + 1,
      file: WHAT_IF_FILE,
      line: 0,
      actor: 'what-if',
    });
    for (const used of group) {
      const ref = refOf(used.object);
      ending.push({ ...place(), action: 'delete', ref });
      const input = lab.inputs().final.get(ref, ref);
      if (!input || (await isChild(used))) continue;
      const after = withoutClusterIp(asWritten(input));
      // A status that the reconciler writes does not come with the object.
      const isTended = used.key
        ? groupKind(ref) === groupKind(used.key.ref)
        : written.has(refId(ref)) || after.metadata.finalizers;
      after.metadata.finalizers = undefined;
      ending.push(
        completed({ ...place(), action: 'create', ref, after: isTended ? { ...after, status: undefined } : after }),
      );
    }
    return ending;
  }

  const used = usedObjects(lab, trial);
  let groups = interleave(groupBy(used, ({ object }) => groupKind(object))).map((one) => [one]);
  if (!seesInside(trial)) {
    const children = new Set<Used>();
    for (const one of used) if (await isChild(one)) children.add(one);
    const alike = groupBy(used, (one) => `${groupKind(one.object)} ${children.has(one)}`);
    groups = interleave(
      alike.map((group) => groupBy(group, (one) => Math.floor(group.indexOf(one) / OBJECTS_IN_SLOW_ENDING))),
    );
  }
  const endings: HistoryEvent[][] = [];
  for (const group of groups.slice(0, most)) endings.push(await endingOf(group));
  return endings;
}

/** What the reconciler made, and what it read of the log's objects. */
function usedObjects(lab: Lab, { seen, abilities }: Trial): Used[] {
  const used = new Map<string, Used>();
  const use = (version: KubeObject, key: QueueKey | undefined): void => {
    const object = seen.final.get(version, version.metadata);
    if (!object || object.metadata.deletionTimestamp || UNTOUCHED_KINDS.has(object.kind) || used.has(objectId(object)))
      return;
    used.set(objectId(object), { object, key });
  };
  for (const write of seen.writes) if (isOwnCreation(write) && write.by?.key) use(objectOf(write), write.by.key);
  for (const { key, reads } of seen.latest.values())
    for (const { items } of reads) for (const object of items) use(object, key);
  if (abilities.has('sees-reads')) return [...used.values()];
  const logged = new Set(lab.given.events.map(({ ref }) => refId(ref)));
  for (const { items } of presumedReads(seen))
    for (const object of items) if (logged.has(objectId(object))) use(object, undefined);
  return [...used.values()];
}

function childTest(trial: Trial): (used: Used) => Promise<boolean> {
  const { seen } = trial;
  const creations = new Map(seen.writes.filter(({ before }) => !before).map((write) => [write.id, write]));
  const subjects = seesInside(trial) ? undefined : new Subjects(seen);
  return async ({ object, key }) => {
    if (creations.get(objectId(object))?.by) return true;
    if (subjects || !key) return refId(subjects?.of(refOf(object)) ?? refOf(object)) !== objectId(object);
    if (object.metadata.ownerReferences?.some((owner) => owner.controller && groupKind(owner) === groupKind(key.ref)))
      return true;
    return (await remade(trial, seen.end, key, [object])).length > 0;
  };
}
