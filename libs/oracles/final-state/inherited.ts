import { groupKind, objectId, refId, refOf, type KubeObject } from '#kube';
import { groupBy, identityOf, isOwnCreation, objectOf, uniqueBy, type Checkpoint, type QueueKey } from '#trial';
import { seesInside, type Trial } from '../oracle.js';
import { Probe } from '../probe.js';

const MOST_OBJECTS_TRIED = 100;

/** A snapshot does not say who made an object, but the reconciler does, by making it again. `parents` replace theirs. */
export async function remade(
  trial: Trial,
  at: Checkpoint,
  key: QueueKey | undefined,
  objects: KubeObject[],
  parents: KubeObject[] = [],
): Promise<KubeObject[]> {
  if (objects.length === 0) return [];
  const removals = objects.map((object) => ({ ref: refOf(object), object: undefined }));
  const edits = [...removals, ...parents.map((object) => ({ ref: refOf(object), object }))];
  const made = (await Probe.run(trial, at, { key, edits })).writes.filter(isOwnCreation).map(objectOf);
  return objects.filter(({ kind, metadata: { namespace, name, generateName } }) =>
    made.some(({ kind: madeKind, metadata }) => {
      if (madeKind !== kind || metadata.namespace !== namespace) return false;
      return metadata.name === name || (generateName !== undefined && metadata.generateName === generateName);
    }),
  );
}

/**
 * The same history, had the reconciler made the children that were there at the start. While they count as inputs, a
 * run from scratch inherits whatever is stale in them.
 */
export async function withoutInherited(baseline: Trial): Promise<Trial | undefined> {
  const { schedule, beginning } = baseline.seen;
  if (schedule.initial.length === 0 || schedule.steps.length === 0) return undefined;
  const children = new Map<string, KubeObject>();
  const statusless = new Set<string>();
  let tries = 0;
  for (const { key, parents, objects } of seesInside(baseline) ? candidatesByKey(baseline) : ownedObjects(baseline)) {
    const untried = objects.filter((object) => !children.has(objectId(object)));
    if (untried.length === 0) continue;
    if (++tries > MOST_OBJECTS_TRIED) {
      baseline.notes.notChecked.set(
        'older children',
        `Only ${MOST_OBJECTS_TRIED} of the objects that were there at the start were tried as children.`,
      );
      break;
    }
    let found = await remade(baseline, beginning, key, untried);
    const withStatus = parents.filter((parent) => parent['status']);
    if (found.length === 0 && withStatus.length > 0) {
      found = await remade(
        baseline,
        beginning,
        key,
        untried,
        withStatus.map((parent) => ({ ...parent, status: undefined })),
      );
      if (found.length > 0) for (const parent of withStatus) statusless.add(objectId(parent));
    }
    for (const child of found) children.set(objectId(child), child);
  }
  if (children.size === 0) return undefined;
  const initial = schedule.initial
    .filter(({ ref }) => !children.has(refId(ref)))
    .map((event) =>
      event.after && statusless.has(refId(event.ref))
        ? { ...event, after: { ...event.after, status: undefined } }
        : event,
    );
  return baseline.withSchedule({ ...schedule, initial }, [...children.values()].map(identityOf));
}

/** Objects to take away together, to see whether the key makes them again. */
interface Candidates {
  key?: QueueKey;
  parents: KubeObject[];
  objects: KubeObject[];
}

/** For each key that was there at the start and ran again later: what it owns, what it first read, and what gets deleted. */
function* candidatesByKey({ seen }: Trial): Generator<Candidates> {
  const { initial, schedule, reconciles, watchedKinds } = seen;
  const deleted = schedule.steps.flatMap(
    ({ event: { action, ref } }) => (action === 'delete' && initial.get(ref, ref)) || [],
  );
  const owned = initial
    .all()
    .filter((object) => object.metadata.ownerReferences && watchedKinds.has(groupKind(object)));
  for (const runs of groupBy(reconciles, ({ key }) => key)) {
    const first = runs.findLast(({ event }) => !event);
    const parent = first && initial.get(first.key.ref, first.key.ref);
    if (!first || !parent || first === runs.at(-1)) continue;
    const isOwned = ({ metadata }: KubeObject): boolean =>
      metadata.ownerReferences?.some(({ uid }) => uid === parent.metadata.uid) ?? false;
    const isPeer = (object: KubeObject): boolean =>
      groupKind(object) === groupKind(parent) &&
      object.metadata.namespace === parent.metadata.namespace &&
      !isOwned(object);
    const objects = [...owned.filter(isOwned), ...first.reads.flatMap(({ items }) => items), ...deleted];
    for (const object of uniqueBy(objects, objectId))
      if (!isPeer(object) && initial.get(object, object.metadata))
        yield { key: first.key, parents: [parent], objects: [object] };
  }
}

/** A restart is too slow to try objects one at a time, so only those with an owner are tried, all at once. */
function ownedObjects({ seen: { initial, requestedKinds } }: Trial): Candidates[] {
  const used = initial.all().filter((object) => requestedKinds.has(groupKind(object)));
  const byUid = new Map(used.map((object) => [object.metadata.uid, object]));
  const ownersOf = ({ metadata }: KubeObject): KubeObject[] =>
    metadata.ownerReferences?.flatMap(({ uid }) => byUid.get(uid) ?? []) ?? [];
  const objects = used.filter((object) => ownersOf(object).length > 0);
  const parents = uniqueBy(objects.flatMap(ownersOf), objectId).filter((parent) => !objects.includes(parent));
  return [{ parents, objects }];
}
