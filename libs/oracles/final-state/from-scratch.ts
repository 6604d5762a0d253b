import type { HistoryEvent } from '#events';
import { objectId, type ObjectRef } from '#kube';
import {
  existing,
  identityOf,
  inputsOf,
  withOnly,
  isControlPlane,
  isOwnCreation,
  uniqueBy,
  withoutClusterIp,
  type Schedule,
  type Write,
} from '#trial';
import type { Trial } from '../oracle.js';
import { compareStates, type Difference } from '../state/compare-states.js';
import { comparable, finalStateOf, type FinalState } from './final-state.js';
import { uneventfulKeys } from './uneventful.js';
import { withoutNoise } from './variation.js';

/** What the reconciler builds from a baseline's final inputs alone. */
export async function fromScratch(baseline: Trial): Promise<FinalState> {
  const history = await finalStateOf(baseline);
  const done = await uneventfulKeys(history);
  const isRedone = (id: string): boolean => history.writesTo(id).some(({ by }) => by && !(by.key && done.has(by.key)));
  const redone = new Map([...history.state.refs].filter(([id]) => isRedone(id)));
  const schedule = scratchSchedule(history, redone, done.size > 0);
  if (done.size > 0) {
    const cluster = history.seen.final.fork();
    for (const ref of redone.values()) cluster.restore(ref, ref, undefined);
    schedule.headStart = { cluster, keys: done };
  }
  // With the same names and addresses, most objects are equal at a glance.
  const children = [...redone].flatMap(([id, ref]) => (history.isChild(id) && history.seen.final.get(ref, ref)) || []);
  return finalStateOf(await baseline.withSchedule(schedule, children.map(identityOf)));
}

/** How a baseline differs from that, noise aside. */
export async function differencesFromScratch(baseline: Trial): Promise<Difference[]> {
  const [scratch, actual] = [await baseline.once(fromScratch), await finalStateOf(baseline)];
  return comparable(scratch, actual) ? withoutNoise(compareStates(scratch.state, actual.state), scratch, actual) : [];
}

/** The final inputs all at once, and then what outside writers did to the children that the history left. */
function scratchSchedule(history: FinalState, redone: ReadonlyMap<string, ObjectRef>, hasHeadStart: boolean): Schedule {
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
  const { final } = hasHeadStart
    ? inputsOf(trial.seen.initial, withOnly(trial.seen.schedule, new Set(redone.keys())), 0)
    : trial.inputs();
  const inputs = hasHeadStart ? [...redone.values()].flatMap((ref) => final.get(ref, ref) ?? []) : final.all();
  const initial = inputs
    .filter((object) => seen.final.get(object, object.metadata) && !isChild(objectId(object)))
    .map(existing);

  // A child that a user deleted should come back; one that Kubernetes cleared away, as it does a finished Job, need not.
  const isKept = ({ after, event }: Write): boolean =>
    (after && event?.action !== 'delete') || isControlPlane(event?.actor);
  const edits = [...redone.keys()]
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
