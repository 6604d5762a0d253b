// Of two inputs that a fault makes the reconciler meet at once, users could as well have applied the second first.
import { overlaps, refId } from '#kube';
import { groupBy, isControlPlane, type Observation, type Step } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import { differencesFromScratch, fromScratch } from '../final-state/from-scratch.js';
import type { Trial } from '../oracle.js';
import { compareStates, shapeOfDifference, type Difference } from '../state/compare-states.js';
import type { Blamed, Comparing, Excuse, Explanation } from './excuse.js';

type Explain = (differences: readonly Blamed[], comparing: Comparing) => Promise<Map<Blamed, Explanation>>;

/** If that history gives the same with no fault, the difference is judged as it would be there: against scratch. */
export function metAtOnce(explain: Explain): Excuse {
  return async (difference, { kind, actual }) => {
    const other = kind === 'fault-dependent' ? await actual.trial.once(withInputsSwapped) : undefined;
    if (!other?.unsettled || actual.differencesFrom(other).overlaps(difference)) return undefined;
    // That it would have had this value is no excuse if another object has kept it as well.
    const isAlike = (field: Difference): boolean => shapeOfDifference(field) === shapeOfDifference(difference);
    if (compareStates(other.state, actual.state).some(isAlike)) return undefined;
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

async function withInputsSwapped(trial: Trial): Promise<FinalState | undefined> {
  const { schedule } = trial.seen;
  const steps = burstsOf(trial.seen).flatMap(lastObjectFirst);
  if (steps.every(({ event }, index) => event === schedule.steps[index]!.event)) return undefined;
  return finalStateOf(await trial.withSchedule({ ...schedule, steps }));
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

/** Each object's own events keep their order, and what Kubernetes did may follow from any of them. */
function lastObjectFirst(burst: Step[]): Step[] {
  if (burst.some(({ event }) => isControlPlane(event.actor))) return burst;
  const swapped = groupBy(burst, ({ event }) => refId(event.ref)).reverse();
  return swapped.flat().map(({ event }, index) => ({ event, atMs: burst[index]!.atMs }));
}
