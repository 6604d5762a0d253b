import { formatRef, refOf, type ObjectRef } from '#kube';
import { enumerate, objectOf, uniqueBy, type Checkpoint, type QueueKey, type Write } from '#trial';
import { actionOf, describeRequest, type Delivery, type Finding } from '../finding.js';
import type { Trial } from '../oracle.js';
import { isSameList, listsIn, MapExperiment, type Redeliver } from './early-return.js';
import { failedRequest, type MissCause } from './misses.js';

export interface SeenCause extends MissCause {
  /** Names the blockers, which costs many runs of the map function. `missed` are all the keys that the write missed. */
  explain?(missed: QueueKey[]): Promise<MissCause & Pick<Finding, 'orderings'>>;
}

export function noWatch(kind: string): MissCause {
  return { cause: 'no-watch', reason: `it reads ${kind} objects, and nothing watches that kind` };
}

/** Why a write did not wake a key, from what the watches were seen to do with it. */
export async function findCause(trial: Trial, at: Checkpoint, key: QueueKey, write: Write): Promise<SeenCause> {
  const { apiVersion, kind } = objectOf(write);
  const handlings = (write.handlings ?? []).filter(({ controller }) => controller === key.controller);
  if (handlings.length === 0 && write.handlings?.length)
    return { ...noWatch(kind), reason: `it reads ${kind} objects, and only other controllers watch that kind` };
  if (handlings.length === 0) return noWatch(kind);

  const maps = handlings.flatMap((handling) => handling.maps.toReversed());
  const mapped = uniqueBy(
    handlings.flatMap((handling) => (handling.maps.length > 0 ? handling.queued : [])),
    ({ id }) => id,
  );
  const queued = mapped.map(({ ref: { namespace, name } }) => ({ namespace, name }));
  const delivery: Delivery = { watch: { apiVersion, kind }, queued };
  const failed = maps.map(failedRequest).find((request) => request !== undefined);
  if (failed) {
    const reason = `${describeRequest(failed)} failed in the ${kind} watch's map, and the event was lost`;
    return { cause: 'swallowed-error', reason, delivery, location: failed.location };
  }

  const lists = listsIn(handlings);
  const redeliver: Redeliver = (held) =>
    trial.deliver(at, write, (read) => held.find((list) => isSameList(read, list))?.items);
  const distinct = lists.filter(
    (list, index) => list.items.length > 0 && lists.findIndex((other) => isSameList(list, other)) === index,
  );
  const earlyReturn = await findEarlyReturn(
    distinct.map((list) => new MapExperiment(redeliver, lists, list)),
    key,
    delivery,
  );
  if (earlyReturn) return earlyReturn;

  if (handlings.some(({ filtered }) => filtered)) {
    const action = write.before && write.after ? 'update' : actionOf(write);
    return { cause: 'filtered', reason: `a filter on ${kind} dropped that ${action}`, delivery };
  }
  const thrown = maps.find(({ failure }) => failure)?.failure;
  const reason = thrown
    ? `the ${kind} watch's map threw "${thrown.message}"`
    : `${kind} objects are watched, but that one is not mapped to the key that read it`;
  return {
    cause: 'not-mapped',
    reason,
    delivery: { ...delivery, list: lists[0]?.items.map(refOf) },
    location: lists[0]?.location,
  };
}

async function findEarlyReturn(
  experiments: MapExperiment[],
  key: QueueKey,
  delivery: Delivery,
): Promise<SeenCause | undefined> {
  for await (const tried of withInner(experiments)) {
    const sufficient = await tried.sufficientItems(key);
    if (!sufficient) continue;
    const outer = tried.outer(sufficient);
    const outermost = outer?.experiment ?? tried;
    const causeWith = (blockers: ObjectRef[]): MissCause => ({
      cause: 'early-return',
      reason: `the ${delivery.watch.kind} watch's map gives up when its List holds ${enumerate(blockers.map(formatRef))}`,
      blockers,
      location: tried.list.location,
      delivery: { ...delivery, list: outermost.list.items.map(refOf) },
    });
    const explain: SeenCause['explain'] = async (missed) => {
      const outerBlockers = outer ? await outer.experiment.blockers(key, outer.sufficient) : [];
      const blockers = [...outerBlockers, ...(await tried.blockers(key, sufficient))];
      return { ...causeWith(blockers), orderings: key === missed[0] ? await outermost.orderings(missed) : undefined };
    };
    return { ...causeWith([]), explain };
  }
  return undefined;
}

async function* withInner(experiments: MapExperiment[]): AsyncGenerator<MapExperiment> {
  yield* experiments;
  for (const experiment of experiments) if (experiment.list.items.length > 1) yield* experiment.inner();
}
