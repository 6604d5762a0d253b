// One key may deal out what it lists, such as targets to shards, as they come. No other order of keys shows that.
import type { HistoryEvent } from '#events';
import { equal, objectId, refId } from '#kube';
import type { Schedule } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import { withoutNoise } from '../final-state/variation.js';
import { compareStates, shapeOfDifference, type Difference } from '../state/compare-states.js';
import { containerOf } from '../state/noise.js';
import { isHandedOutTwice } from './allocated.js';
import { perhaps, type Blamed, type Excuse } from './excuse.js';

const MOST_ORDERS = 4;
const GAP_MS = 60_000;

/** The same inputs, arriving in another order, pass these very values around among the entries or the objects. */
export const dealtOnArrival: Excuse = async (difference, { kind, expected, actual, scratch }) => {
  const { before, after } = difference;
  if (kind === 'order-dependent' || before === undefined || after === undefined) return undefined;
  if (isHandedOutTwice(difference, expected, actual)) return undefined;
  const listed = listedInputs(difference, scratch);
  for (let first = 0; listed.length > 1 && first < Math.min(listed.length, MOST_ORDERS); first++) {
    const other = await arrivingAs([...listed.slice(first), ...listed.slice(0, first)], scratch);
    const siblings = compareStates(scratch.state, other.state).filter(
      (field) =>
        containerOf(field) === containerOf(difference) || shapeOfDifference(field) === shapeOfDifference(difference),
    );
    const moved = await withoutNoise(siblings, scratch, other);
    if (isPassedOn(before, moved) && isPassedOn(after, moved))
      return perhaps(`it goes by the order in which the ${listed[0]!.ref.kind} objects came`);
  }
  return undefined;
};

function listedInputs(difference: Blamed, scratch: FinalState): HistoryEvent[] {
  const lists = scratch.lastWrite(difference)?.by?.reads.filter(({ query }) => query) ?? [];
  const ids = new Set(lists.flatMap(({ items }) => items.map(objectId)));
  ids.delete(difference.key.id);
  return scratch.trial.seen.schedule.initial.filter(({ ref }) => ids.has(refId(ref)));
}

async function arrivingAs(inputs: readonly HistoryEvent[], { trial }: FinalState): Promise<FinalState> {
  const name = inputs.map(({ ref }) => refId(ref)).join();
  const running = trial.onceFor('arrival', name, () => trial.withSchedule(oneByOne(inputs, trial.seen.schedule)));
  return finalStateOf(await running);
}

function oneByOne(inputs: readonly HistoryEvent[], schedule: Schedule): Schedule {
  const initial = schedule.initial.filter((event) => !inputs.includes(event));
  const events = [...inputs, ...schedule.steps.map(({ event }) => event)];
  const steps = events.map((event, index) => ({ event, atMs: schedule.startMs + (index + 1) * GAP_MS }));
  return { ...schedule, initial, steps };
}

/** One entry loses the value, and another gets it. */
function isPassedOn(value: unknown, moved: readonly Difference[]): boolean {
  return moved.some(({ before }) => equal(before, value)) && moved.some(({ after }) => equal(after, value));
}
