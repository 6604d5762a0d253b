import { refId, type KubeObject } from '#kube';
import { listOf, mapOf } from '../formats/format.js';
import type { HistoryEvent } from '../history-event.js';
import { canonicalTime } from '../time.js';
import type { Clue, Evidence } from './finding.js';

/** The evidence in a few events that were taken out of their log. They need no `before`. */
export function evidenceIn(events: readonly HistoryEvent[], endTime?: string): Evidence {
  const latest = new Map<string, KubeObject | undefined>();
  const whole = new Map<Clue, HistoryEvent>();
  for (const event of events) {
    const id = refId(event.ref);
    const clue = { ...event, id, record: { head: event }, ...deletionOf(event) };
    whole.set(clue, { ...event, before: latest.get(id) });
    if (event.after || event.gone) latest.set(id, event.gone ? undefined : event.after);
  }
  const load: Evidence['load'] = async (clues) => clues.flatMap((clue) => whole.get(clue) ?? []);
  return { entries: [...whole.keys()], earlier: [], endTime, load };
}

function deletionOf({ after, gone }: HistoryEvent): Pick<Clue, 'heldSince' | 'graceEndsAt'> {
  if (!after || gone) return {};
  const dueAt = canonicalTime(after.metadata.deletionTimestamp);
  const finalizers = [...listOf(after.metadata.finalizers), ...listOf(mapOf(after.spec).finalizers)];
  return finalizers.length > 0 ? { heldSince: dueAt } : { graceEndsAt: dueAt };
}
