// No reconciler sees every edit. A fault that only hid one is no finding.
import type { HistoryEvent } from '#events';
import { applyChange, refId } from '#kube';
import { asWritten, isControlPlane, type Observation, type Schedule } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import type { Trial } from '../oracle.js';
import { certainly, type Excuse } from './excuse.js';

const MOST_SINGLE_EDITS = 3;
export const SKIPPED_STEP = 'a user who had left out an edit would have got the same';

/** An edit, and the one that replaces it. */
type Pair = [HistoryEvent, HistoryEvent];

export const skippedStep: Excuse = async (difference, { kind, actual }) => {
  if (kind !== 'fault-dependent') return undefined;
  const others = await actual.trial.once(withoutUnseenEdits);
  const isSame = others.some((other) => other.unsettled && !actual.differencesFrom(other).overlaps(difference));
  return isSame ? certainly(SKIPPED_STEP) : undefined;
};

/** Runs without faults, and without the edits that this trial had not finished with when the next one came. */
export async function withoutUnseenEdits(trial: Trial): Promise<FinalState[]> {
  const pairs = replacedEdits(trial.seen);
  const singles = pairs.length > 1 && !trial.memo ? pairs.slice(-MOST_SINGLE_EDITS).map((pair) => [pair]) : [];
  const finals: FinalState[] = [];
  for (const leftOut of pairs.length > 0 ? [pairs, ...singles] : [])
    finals.push(await finalStateOf(await trial.withSchedule(without(trial.seen, leftOut))));
  return finals;
}

/** A deletion is never left out: an object that is terminating has to be dealt with. */
function replacedEdits({ schedule, checkpoints }: Observation): Pair[] {
  const finished = new Set(checkpoints.filter(({ passingRetries }) => passingRetries === 0).map(({ event }) => event));
  const pending = new Map<string, HistoryEvent>();
  const pairs: Pair[] = [];
  for (const { event } of schedule.steps) {
    const id = refId(event.ref);
    const earlier = pending.get(id);
    const isEdit =
      !isControlPlane(event.actor) && !event.gone && event.after !== undefined && event.action !== 'delete';
    if (earlier && isEdit && event.action === 'update') pairs.push([earlier, event]);
    if (isEdit) pending.set(id, event);
    else if (event.action === 'delete') pending.delete(id);
    if (finished.has(event)) pending.clear();
  }
  return pairs;
}

function without({ schedule, final }: Observation, pairs: readonly Pair[]): Schedule {
  const joined = new Map<HistoryEvent, HistoryEvent | undefined>();
  for (const [replaced, next] of pairs) {
    const first = joined.get(replaced) ?? replaced;
    const schema = final.kindOf(next.ref)?.schema;
    const after = applyChange(first.after!, next.before ? asWritten(next.before) : {}, asWritten(next.after!), schema);
    joined.set(replaced, undefined).set(next, { ...next, action: first.action, before: first.before, after });
  }
  const steps = schedule.steps.flatMap((step) => {
    const event = joined.has(step.event) ? joined.get(step.event) : step.event;
    return event ? { ...step, event } : [];
  });
  return { ...schedule, steps };
}
