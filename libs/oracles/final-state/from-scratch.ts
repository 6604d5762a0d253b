import { groupKind, objectId } from '#kube';
import { existing, isControlPlane, isOwnCreation, uniqueBy, type Schedule, type Write } from '#trial';
import type { Trial } from '../oracle.js';
import { compareStates, shapeOfDifference, type Difference } from '../state/compare-states.js';
import { comparable, finalStateOf, type FinalState } from './final-state.js';
import { withoutNoise } from './variation.js';

/** What the reconciler builds from a baseline's final inputs alone. */
export async function fromScratch(baseline: Trial): Promise<FinalState> {
  return finalStateOf(await baseline.withSchedule(scratchSchedule(await finalStateOf(baseline))));
}

/** How a baseline differs from that, noise aside. */
export async function differencesFromScratch(baseline: Trial): Promise<Difference[]> {
  const [scratch, actual] = [await baseline.once(fromScratch), await finalStateOf(baseline)];
  return comparable(scratch, actual) ? withoutNoise(compareStates(scratch.state, actual.state), scratch, actual) : [];
}

/** The shapes of what is handed out first come, first served, and so has no one right value even from scratch. */
export async function firstComeShapes(baseline: Trial): Promise<Set<string>> {
  const scratch = await baseline.once(fromScratch);
  const keys = scratch.seen.reconciles.map(({ key }) => key);
  if (keys.every((key) => key === keys[0])) return new Set();
  const startsReversed = [...new Set(keys.map(({ ref }) => groupKind(ref)))];
  const reversed = await finalStateOf(await scratch.trial.again({ startsReversed }));
  const shifted = compareStates(scratch.state, reversed.state);
  // Telling noise from an order takes a dozen more runs, and what is random is no finding either way.
  return new Set((baseline.memo ? shifted : await withoutNoise(shifted, scratch, reversed)).map(shapeOfDifference));
}

/** The final inputs all at once, and then what outside writers did to the children that the history left. */
function scratchSchedule(history: FinalState): Schedule {
  const { trial, seen } = history;
  const { steps, startMs: firstMs } = trial.seen.schedule;
  const startMs = steps.at(-1)?.atMs ?? firstMs;
  const sinceCreation = (id: string): Write[] => {
    const writes = history.writesTo(id);
    return writes.slice(
      Math.max(
        0,
        writes.findLastIndex(({ before }) => !before),
      ),
    );
  };
  const isChild = (id: string): boolean => sinceCreation(id).slice(0, 1).some(isOwnCreation);
  const inputs = trial.inputs().final.all();
  const initial = inputs
    .filter((object) => seen.final.get(object, object.metadata) && !isChild(objectId(object)))
    .map(existing);

  // A child that a user deleted should come back; one that Kubernetes cleared away, as it does a finished Job, need not.
  const isKept = ({ after, event }: Write): boolean =>
    (after && event?.action !== 'delete') || isControlPlane(event?.actor);
  const edits = [...history.state.refs.keys()]
    .filter(isChild)
    .flatMap(sinceCreation)
    .filter((write) => !write.by && !write.collected && isKept(write))
    .sort((a, b) => a.position - b.position);
  const events = uniqueBy(
    edits.flatMap(({ event }) => event ?? []),
    (event) => event,
  );
  return {
    initial,
    steps: events.map((event, index) => ({ event, atMs: startMs + 60_000 + index })),
    startMs,
    isInstalled: true,
  };
}
