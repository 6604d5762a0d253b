// The histories that trials are spent on: a short log itself, or slices of a long one; and either, cut short.
import type { HistoryEvent } from '#events';
import { groupKind, refId } from '#kube';
import { dependenciesOf, type Trial } from '#oracles';
import {
  append,
  groupBy,
  isControlPlane,
  isWorthSlicing,
  nameOfList,
  touches,
  type Invocation,
  type Observation,
  type QueueKey,
  type Read,
} from '#trial';
import type { Scenes } from '../workers/tasks.js';
import { overridingEdits } from './passing-states.js';

/** A shape gets at least this many trials, or none. */
const FEWEST_TRIALS_PER_SHAPE = 8;
const FEWEST_TRIALS_PER_CUT = 3;
const MOST_CUTS = 12;
const MOST_SLOW_CUTS = 2;
const MOST_PASSING_STATES = 6;
const MOST_SLOW_PASSING_STATES = 1;
/** Twice the time that a Pod usually gets to stop. */
const LONGEST_ANSWER_MS = 60_000;

/** Events that hide from the final state what came of an earlier one, each with that one. */
type Hiding = ReadonlyMap<HistoryEvent, HistoryEvent | undefined>;

export function scenesOf(baseline: Trial, events: readonly HistoryEvent[], trials: number): Scenes {
  const { seen } = baseline;
  const isQuick = baseline.abilities.has('fork');
  const deletions = deletionsOfKeys(seen);
  const overrides = overridingEdits(seen);
  const needsScenes = trials > 1 || deletions.size > 0 || overrides.size > 0;
  const sliced = isWorthSlicing(seen.schedule) && needsScenes ? slicesOf(baseline, events) : undefined;
  const affordable = isQuick ? Math.floor((trials - 1) / FEWEST_TRIALS_PER_SHAPE) : 1;
  const tried = sliced?.ranked.slice(0, Math.max(1, affordable));
  const main = (tried ?? [undefined]).map((places, index, all) => ({
    places,
    trials: 1 + Math.ceil((trials - 1 - index) / all.length),
  }));

  const everything = [...events.keys()];
  const cutBefore = (hiding: Hiding): number[][] =>
    (sliced?.ranked ?? [everything]).flatMap((places) =>
      cutsOf(places, events, hiding).map((end) => places.slice(0, end)),
    );
  const cuts = cutBefore(deletions);
  const states = cutBefore(overrides);
  const passing = states.slice(0, isQuick ? MOST_PASSING_STATES : MOST_SLOW_PASSING_STATES);
  const chosen = cuts.slice(0, isQuick ? MOST_CUTS : MOST_SLOW_CUTS);
  const share = isQuick ? Math.max(FEWEST_TRIALS_PER_CUT, Math.floor(trials / 2 / chosen.length)) : 1;
  return {
    main,
    cuts: chosen.map((places) => ({ places, trials: Math.min(trials, share) })),
    cutsLeftOut: cuts.length - chosen.length,
    passing,
    passingLeftOut: states.length - passing.length,
    slices: sliced && { slices: sliced.slices, shapes: sliced.ranked.length, tried: trials > 1 ? main.length : 0 },
  };
}

/** The smallest slice of each shape, as places in `events`. Those that show a key of a rare shape come first. */
function slicesOf(
  baseline: Trial,
  events: readonly HistoryEvent[],
): { slices: number; ranked: number[][] } | undefined {
  const dependencies = baseline.once(dependenciesOf);
  const placesById = new Map<string, number[]>();
  for (const [place, { ref }] of events.entries())
    append(placesById, ref.kind === 'CustomResourceDefinition' ? '' : refId(ref), place);
  const rarities = new Map<string, number>();
  for (const shape of dependencies.shapes.values()) rarities.set(shape, (rarities.get(shape) ?? 0) + 1);
  const numbers = new Map([...rarities.keys()].map((shape, number) => [shape, number]));

  const held = new Set<QueueKey>();
  let slices = 0;
  const smallest = new Map<string, { places: number[]; shapes: string[] }>();
  for (const key of dependencies.shapes.keys()) {
    // Its own slice would lie within the one that holds it.
    if (held.has(key)) continue;
    const ids = dependencies.sliceOf(key);
    if (!ids) return undefined;
    const keys = dependencies.keysIn(ids);
    for (const member of keys) held.add(member);
    const places = ['', ...ids].flatMap((id) => placesById.get(id) ?? []).sort((a, b) => a - b);
    slices++;
    const shapes = [...new Set(keys.map((member) => dependencies.shapes.get(member)!))];
    const name = shapes
      .map((shape) => numbers.get(shape))
      .sort()
      .join();
    if (places.length < (smallest.get(name)?.places.length ?? Infinity)) smallest.set(name, { places, shapes });
  }
  if (smallest.size === 0) return undefined;

  const rarityOf = ({ shapes }: { shapes: string[] }): number =>
    Math.min(...shapes.map((shape) => rarities.get(shape)!));
  const sorted = [...smallest.values()].sort((a, b) => rarityOf(a) - rarityOf(b) || b.shapes.length - a.shapes.length);
  const covered = new Set<string>();
  const novel = sorted.filter(({ shapes }) => {
    const isNovel = shapes.some((shape) => !covered.has(shape));
    for (const shape of shapes) covered.add(shape);
    return isNovel;
  });
  return { slices, ranked: [...new Set([...novel, ...sorted])].map(({ places }) => places) };
}

/** The events that delete a key's own object, each with the last event after which that key wrote anything before. */
function deletionsOfKeys({ writes }: Observation): Hiding {
  const lastWork = new Map<string, HistoryEvent | undefined>();
  const deletions = new Map<HistoryEvent, HistoryEvent | undefined>();
  for (const { by, byStandIn, id, before, after, event } of writes) {
    if (by?.key) lastWork.set(by.key.id, event);
    const isDeleted = before && !before.metadata.deletionTimestamp && (!after || after.metadata.deletionTimestamp);
    if (isDeleted && !by && !byStandIn && event && lastWork.has(id)) deletions.set(event, lastWork.get(id));
  }
  return deletions;
}

/** A cut serves every later event that hides only what came before that cut. */
function cutsOf(places: number[], events: readonly HistoryEvent[], hiding: Hiding): number[] {
  const ends: number[] = [];
  let sinceCut: Set<HistoryEvent | undefined> | undefined;
  for (const [index, place] of places.entries()) {
    const event = events[place]!;
    if (hiding.has(event) && (sinceCut?.has(hiding.get(event)) ?? true)) {
      ends.push(startOfChange(index, places, events));
      sinceCut = new Set();
    }
    sinceCut?.add(event);
  }
  return [...new Set(ends)].reverse();
}

/**
 * Where the change begins that the event at `index` is part of. A cut between a user's edit and Kubernetes' answer would
 * leave a reconciler waiting for that answer.
 */
function startOfChange(index: number, places: readonly number[], events: readonly HistoryEvent[]): number {
  const timeAt = (at: number): number => Date.parse(events[places[at]!]!.time ?? '');
  for (let start = index; start >= 0 && timeAt(index) - timeAt(start) <= LONGEST_ANSWER_MS; start--)
    if (!isControlPlane(events[places[start]!]!.actor)) return start;
  return index;
}

/** The places of the events that a slice lacks, and that its trial read and its baseline did not. */
export function reachedBeyond(
  trial: Observation,
  baseline: Observation,
  places: readonly number[],
  events: readonly HistoryEvent[],
): number[] {
  const nameOf = (read: Read): string => read.id ?? nameOfList(read);
  const readsOf = (invocations: readonly Invocation[]): Read[] => invocations.flatMap(({ reads }) => reads);
  const usual = new Set(readsOf(baseline.reconciles).map(nameOf));
  const fresh = groupBy(readsOf(trial.reconciles), nameOf).flatMap(([read]) => (usual.has(nameOf(read!)) ? [] : read!));
  if (fresh.length === 0) return [];
  const kinds = new Set(fresh.map(({ kind }) => kind));
  const reached = new Set<string>();
  for (const { ref, after } of events) {
    const change = after && kinds.has(groupKind(ref)) && { kind: groupKind(ref), id: refId(ref), after };
    if (change && fresh.some((read) => touches(change, read))) reached.add(change.id);
  }
  for (const place of places) reached.delete(refId(events[place]!.ref));
  return reached.size === 0 ? [] : [...events.keys()].filter((place) => reached.has(refId(events[place]!.ref)));
}
