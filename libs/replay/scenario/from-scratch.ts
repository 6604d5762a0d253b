import type { HistoryEvent } from '#events';
import { objectId, refOf } from '#kube';
import { historyOf, type Run } from '#oracles';
import { isControlPlane } from '#runtime';
import type { Inputs } from './inputs.js';
import type { Schedule } from './schedule.js';

/** The final inputs all at once, and then what outside writers did to the children that the history left. */
export function scratchSchedule(calm: Run, inputs: Inputs, startMs: number): Schedule {
  const sinceCreation = (id: string): ReturnType<typeof historyOf> => {
    const entries = historyOf(calm, id);
    return entries.slice(
      Math.max(
        0,
        entries.findLastIndex(({ before }) => !before),
      ),
    );
  };
  const isChild = (id: string): boolean => {
    const [first] = sinceCreation(id);
    return first?.by !== undefined && !first.before;
  };
  const initial = inputs.final
    .all()
    .filter((object) => calm.world.cluster.get(object, object.metadata) && !isChild(objectId(object)))
    .map((after): HistoryEvent => ({ sequence: 0, file: '', line: 0, action: 'exists', ref: refOf(after), after }));

  // A child that a user deleted should come back; one that Kubernetes cleared away, as it does a finished Job, need not.
  const edits = [...calm.state.refs.keys()]
    .filter(isChild)
    .flatMap(sinceCreation)
    .filter(
      ({ by, collected, after, origin }) =>
        !by && !collected && (origin?.action === 'delete' || !after ? isControlPlane(origin?.actor) : true),
    )
    .sort((a, b) => a.position - b.position);
  const steps = [...new Set(edits.map(({ origin }) => origin as HistoryEvent))].map((event, index) => ({
    event,
    atMs: startMs + 60_000 + index,
  }));
  return { initial, steps, startMs };
}
