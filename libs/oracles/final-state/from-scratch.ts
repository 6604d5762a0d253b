import type { HistoryEvent } from '#events';
import { objectId } from '#kube';
import { existing, isControlPlane, isOwnCreation, uniqueBy, withoutClusterIp, type Schedule, type Write } from '#trial';
import type { Trial } from '../oracle.js';
import { compareStates, type Difference } from '../state/compare-states.js';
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
    .filter((write) => !write.by && !write.byStandIn && !write.collected && isKept(write))
    .sort((a, b) => a.position - b.position);
  const events = uniqueBy(
    edits.flatMap(({ event }) => event ?? []),
    (event) => event,
  );
  // A manifest that was applied to a child must not make a stub of it where there is none.
  const asEdit = (event: HistoryEvent): HistoryEvent =>
    seen.merged.has(event) ? { ...event, action: 'update', after: withoutClusterIp(event.after!) } : event;
  return {
    initial,
    steps: events.map((event, index) => ({ event: asEdit(event), atMs: startMs + 60_000 + index })),
    startMs,
    isInstalled: true,
  };
}
