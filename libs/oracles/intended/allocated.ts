// What is handed out first come, first served has no one right value, even from scratch.
import { isMap, overlaps, refId } from '#kube';
import { groupBy, isOwnCreation, uniqueBy, type QueueKey } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import { differencesFromScratch, fromScratch } from '../final-state/from-scratch.js';
import { pastOf } from '../final-state/past.js';
import { withoutNoise } from '../final-state/variation.js';
import type { Trial } from '../oracle.js';
import { canonical } from '../state/canonical.js';
import { compareStates, diffCanonical, shapeOfDifference, type Difference } from '../state/compare-states.js';
import { certainly, perhaps, type Comparing, type Excuse } from './excuse.js';
import { isRenamed, renamingOf } from './renaming.js';

const MOST_PEERS = 30;
const MOST_LOOKS_BACK = 4;
const FIRST_COME = 'it goes to whichever key comes first';

export const allocated: Excuse = async (difference, comparing) => {
  const { baseline, expected, actual } = comparing;
  if (keysOf(await finalStateOf(baseline)).length < 2 || isHandedOutTwice(difference, expected, actual))
    return undefined;
  // A process's Lists follow the order of its start, so an unsorted one looks the same.
  const explanation = (baseline.abilities.has('sees-reads') ? certainly : perhaps)(FIRST_COME);
  const moving = new Set(await baseline.once(movingShapes));
  if (renamingsOf(comparing, moving).some((renaming) => isRenamed(difference, renaming, expected, actual)))
    return explanation;
  const rivalLast = await withRivalLast(difference, comparing);
  if (rivalLast && !actual.differencesFrom(rivalLast).overlaps(difference)) return explanation;
  for (const place of ['first', 'last'] as const) {
    const other = await startedWith(baseline, difference.key, place);
    if (!other) continue;
    const hasMoved = other.differencesFrom(comparing.scratch).overlaps(difference);
    if (hasMoved && !actual.differencesFrom(other).overlaps(difference)) return explanation;
    if (hasMoved) moving.add(shapeOfDifference(difference));
  }
  const hasBothValues = difference.before !== undefined && difference.after !== undefined;
  return hasBothValues && moving.has(shapeOfDifference(difference)) ? perhaps(FIRST_COME) : undefined;
};

/** One for each field that moves, since a ledger has both the values and their holders; and one for all of them. */
function renamingsOf({ expected, actual }: Comparing, moving: ReadonlySet<string>): Map<string, string>[] {
  const differences = compareStates(expected.state, actual.state).filter((field) =>
    moving.has(shapeOfDifference(field)),
  );
  const families = [...groupBy(differences, shapeOfDifference), differences];
  return families.flatMap((family) => renamingOf(family) ?? []);
}

function keysOf({ seen }: FinalState): string[] {
  return [...new Set(seen.reconciles.map(({ key }) => key.id))];
}

async function startedWith(
  baseline: Trial,
  { id }: QueueKey,
  place: 'first' | 'last',
): Promise<FinalState | undefined> {
  const scratch = await baseline.once(fromScratch);
  const others = keysOf(scratch).filter((other) => other !== id);
  if (others.length === 0) return undefined;
  const startOrder = place === 'first' ? [id, ...others] : [...others, id];
  const running = baseline.onceFor('start order', startOrder.join(), () => scratch.trial.again({ startOrder }));
  return finalStateOf(await running);
}

/** No order of keys decides between two controllers. So the object of the one that won from scratch is made to come later. */
async function withRivalLast({ stableId }: Difference, comparing: Comparing): Promise<FinalState | undefined> {
  const { baseline, scratch, actual } = comparing;
  const makerIn = (side: FinalState): QueueKey | undefined =>
    side.writesTo(side.state.realId(stableId)).findLast(isOwnCreation)?.by?.key;
  const [rival, maker] = [makerIn(scratch), makerIn(actual)];
  if (!rival || !maker || rival.id === maker.id || rival.controller === maker.controller) return undefined;
  const { schedule } = scratch.trial.seen;
  const late = schedule.initial.find(({ ref }) => refId(ref) === rival.id);
  if (!late) return undefined;
  const initial = schedule.initial.filter((event) => event !== late);
  const steps = [{ event: late, atMs: schedule.startMs }, ...schedule.steps];
  return finalStateOf(await baseline.withSchedule({ ...schedule, initial, steps }));
}

/** The fields that move with the order of the keys: at the end, or while those that have since gone were still there. */
async function movingShapes(baseline: Trial): Promise<string[]> {
  const actual = await finalStateOf(baseline);
  const differences = uniqueBy(await baseline.once(differencesFromScratch), shapeOfDifference);
  const events = new Set(differences.flatMap((difference) => actual.lastWrite(difference)?.event ?? []));
  const shapes = await shiftedByReversal(baseline);
  const isAnyGone = keysOf(await baseline.once(fromScratch)).length < keysOf(actual).length;
  for (const event of isAnyGone ? [...events].slice(0, MOST_LOOKS_BACK) : [])
    shapes.push(...(await shiftedByReversal(await pastOf(baseline).until(event))));
  return shapes;
}

async function shiftedByReversal(baseline: Trial): Promise<string[]> {
  const scratch = await baseline.once(fromScratch);
  const startOrder = keysOf(scratch).reverse();
  if (startOrder.length < 2) return [];
  const reversed = await finalStateOf(await scratch.trial.again({ startOrder }));
  const shifted = compareStates(scratch.state, reversed.state);
  // Telling noise from an order takes a process a dozen more runs, and what is random is no finding either way.
  return (baseline.memo ? shifted : await withoutNoise(shifted, scratch, reversed)).map(shapeOfDifference);
}

/** Who gets which address is free. That two get the same one is not. */
export function isHandedOutTwice(difference: Difference, expected: FinalState, actual: FinalState): boolean {
  const { ref, path, after } = difference;
  if (after === undefined || path === '') return false;
  const schema = actual.seen.final.kindOf(ref)?.schema;
  const differThere = (one: unknown, other: unknown): boolean =>
    diffCanonical(one, other, schema).some((field) => overlaps(field.path, path));
  const holders = ({ state }: FinalState): unknown[] =>
    [...state.refs.values()]
      .flatMap((peer) => (peer.kind === ref.kind && state.cluster.get(peer, peer)) || [])
      .slice(0, MOST_PEERS)
      .map((object) => canonical(object, state.aliases))
      .filter((object) => isMap(object) && differThere({}, object));
  const hasTwins = (objects: unknown[]): boolean =>
    objects.some((one, index) => objects.slice(0, index).some((other) => !differThere(one, other)));
  return !path.includes('=') && hasTwins(holders(actual)) && !hasTwins(holders(expected));
}
