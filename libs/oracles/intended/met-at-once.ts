// Inputs that a fault makes the reconciler meet at once could as well have been applied in another order.
import { overlaps, refId } from '#kube';
import { groupBy, isControlPlane, type Observation, type Step } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import { differencesFromScratch, fromScratch } from '../final-state/from-scratch.js';
import type { Trial } from '../oracle.js';
import { compareStates, shapeOfDifference } from '../state/compare-states.js';
import type { Blamed, Comparing, Excuse, Explanation } from './excuse.js';

type Explain = (differences: readonly Blamed[], comparing: Comparing) => Promise<Map<Blamed, Explanation>>;

/** If such a history gives the same with no fault, the difference is judged as it would be there: against scratch. */
export function metAtOnce(explain: Explain): Excuse {
  return async (difference, { kind, actual }) => {
    const others = kind === 'fault-dependent' ? await actual.trial.once(withInputsReordered) : [];
    const other = others.find((one) => givesTheSame(one, actual, difference));
    if (!other) return undefined;
    const { trial: baseline } = other;
    const field = (await baseline.once(differencesFromScratch)).find(
      ({ stableId, path }) => stableId === difference.stableId && overlaps(path, difference.path),
    );
    if (!field) return undefined;
    const blamed = { ...field, key: difference.key, writer: other.lastWrite(field)?.by ?? difference.writer };
    const scratch = await baseline.once(fromScratch);
    const sides = { baseline, expected: scratch, actual: other, scratch };
    return (await explain([blamed], { kind: 'history-dependent', ...sides })).get(blamed);
  };
}

/** In that field of every object: that one would have had this value is no excuse if another has kept it as well. */
function givesTheSame(other: FinalState, actual: FinalState, difference: Blamed): boolean {
  if (!other.unsettled || actual.differencesFrom(other).overlaps(difference)) return false;
  return compareStates(other.state, actual.state).every(
    (field) => shapeOfDifference(field) !== shapeOfDifference(difference),
  );
}

/** Runs without faults, in which what the trial met at once comes object by object, forwards and backwards. */
export async function withInputsReordered(trial: Trial): Promise<FinalState[]> {
  const { schedule } = trial.seen;
  const finals: FinalState[] = [];
  for (const isBackwards of [true, false]) {
    const steps = burstsOf(trial.seen).flatMap((burst) => objectByObject(burst, isBackwards));
    if (steps.some(({ event }, index) => event !== schedule.steps[index]!.event))
      finals.push(await finalStateOf(await trial.withSchedule({ ...schedule, steps })));
  }
  return finals;
}

/** Each step that came in its turn, with those that came early after it. */
function burstsOf({ schedule, early }: Observation): Step[][] {
  const bursts: Step[][] = [[]];
  for (const step of schedule.steps) {
    if (early.has(step.event)) bursts.at(-1)!.push(step);
    else bursts.push([step]);
  }
  return bursts;
}

/** What Kubernetes did may follow from any of the events, so a burst with that keeps its order. */
function objectByObject(burst: Step[], isBackwards: boolean): Step[] {
  if (burst.some(({ event }) => isControlPlane(event.actor))) return burst;
  const groups = groupBy(burst, ({ event }) => refId(event.ref));
  if (isBackwards) groups.reverse();
  return groups.flat().map(({ event }, index) => ({ event, atMs: burst[index]!.atMs }));
}
