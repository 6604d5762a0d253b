import { formatRef, refOf, type ObjectRef } from '#kube';
import { messageOf, objectOf, type Attempt, type Call, type Entry, type Item, type World } from '#runtime';
import type { Watch } from '#sdk';
import { MapExperiment } from './early-return.js';
import { actionOf, enumerate, type Delivery } from './finding.js';

export interface MissCause {
  cause: 'no-watch' | 'filtered' | 'early-return' | 'not-mapped' | 'swallowed-error';
  /** Completes "… was not reconciled after the trigger: ". */
  reason: string;
  delivery?: Delivery;
  blockers?: ObjectRef[];
  experiment?: MapExperiment;
}

/** Why a change did not wake a key. Blockers cost many runs of `map`, so they are named only if `explain` is set. */
export async function findCause(world: World, item: Item, entry: Entry, explain: boolean): Promise<MissCause> {
  const { apiVersion, kind } = objectOf(entry);
  const handlings = (entry.handlings ?? []).filter(({ controller }) => controller === item.controller);
  if (handlings.length === 0)
    return { cause: 'no-watch', reason: `it reads ${kind} objects, and nothing watches that kind` };

  const maps = handlings.flatMap(({ source, maps }) =>
    maps.toReversed().map((call) => ({ watch: source as Watch, call })),
  );
  const queued = [...new Set(maps.flatMap(({ call }) => call.keys.map((key) => item.controller.item(key).key)))];
  const delivery: Delivery = { watch: { apiVersion, kind }, queued };

  const failure = maps.map(({ call }) => failedAttempt(call)).find((attempt) => attempt !== undefined);
  if (failure) {
    return {
      cause: 'swallowed-error',
      reason: `${describeAttempt(failure)} failed in the ${kind} watch's map, and the event was lost`,
      delivery,
    };
  }
  const experiments = maps.flatMap(({ watch, call }) =>
    call.reads
      .filter((read) => read.query && read.items.length > 0)
      .map((list) => new MapExperiment(world, watch, call, list)),
  );
  for await (const tried of withInner(experiments)) {
    const sufficient = await tried.sufficientItems(item);
    if (!sufficient) continue;
    const outer = tried.outer(sufficient);
    const blockers = explain
      ? [
          ...((await outer?.experiment.blockers(item, outer.sufficient)) ?? []),
          ...(await tried.blockers(item, sufficient)),
        ]
      : [];
    const reason = `the ${kind} watch's map gives up when its List holds ${enumerate(blockers.map(formatRef))}`;
    const experiment = outer?.experiment ?? tried;
    const list = experiment.list.items.map(refOf);
    return { cause: 'early-return', reason, blockers, experiment, delivery: { ...delivery, list } };
  }
  if (handlings.some(({ filtered }) => filtered)) {
    return {
      cause: 'filtered',
      reason: `a filter on ${kind} dropped that ${entry.before && entry.after ? 'update' : actionOf(entry)}`,
      delivery,
    };
  }
  const thrown = maps.find(({ call }) => call.outcome === 'threw');
  const list = maps
    .flatMap(({ call }) => call.reads)
    .find((read) => read.query)
    ?.items.map(refOf);
  const reason = thrown
    ? `the ${kind} watch's map threw "${messageOf(thrown.call.error)}"`
    : `${kind} objects are watched, but that one is not mapped to the key that read it`;
  return { cause: 'not-mapped', reason, delivery: { ...delivery, list } };
}

async function* withInner(experiments: MapExperiment[]): AsyncGenerator<MapExperiment> {
  yield* experiments;
  for (const experiment of experiments) if (experiment.list.items.length > 1) yield* experiment.inner();
}

/** A call that failed and was not made good by the same call later on. */
export function failedAttempt({ attempts, reads }: Call): Attempt | undefined {
  return attempts.find(({ error, verb, ref }, index) => {
    if (!error) return false;
    if (verb === 'get' || verb === 'list')
      return !reads.some(
        (read) =>
          read.type.kind === ref.kind &&
          !read.implied &&
          (verb === 'list' ? read.query : read.id?.endsWith(`/${ref.name}`)),
      );
    return !attempts
      .slice(index + 1)
      .some((later) => !later.error && later.verb === verb && formatRef(later.ref) === formatRef(ref));
  });
}

export function describeAttempt({ verb, ref, onStatus }: Attempt): string {
  const target = ref.name ? formatRef(ref) : ref.kind;
  return `the ${onStatus ? 'status ' : ''}${verb} of ${target}`;
}
