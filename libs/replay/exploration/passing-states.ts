// A value that goes stale, and that a later edit happens to put right, is gone from the final state.
import type { HistoryEvent } from '#events';
import { overlaps } from '#kube';
import { comparable, fieldsWritten, finalStateOf, fromScratch, isStatus, type Finding } from '#oracles';
import { append, isControlPlane, type Observation } from '#trial';
import { check } from '../lab/judge.js';
import type { Lab } from '../lab/lab.js';

/** The users' edits that change a field again, each with the last edit before it that did. */
export function overridingEdits(seen: Observation): Map<HistoryEvent, HistoryEvent> {
  const editsById = new Map<string, { event: HistoryEvent; paths: string[] }[]>();
  const overridden = new Map<HistoryEvent, HistoryEvent>();
  for (const write of seen.writes) {
    const { by, byStandIn, event, id } = write;
    if (by || byStandIn || !event || !write.before || isControlPlane(event.actor)) continue;
    const paths = fieldsWritten(write, seen).flatMap(({ path }) => (isStatus(path) ? [] : path));
    const isOverridden = (earlier: string): boolean => paths.some((path) => overlaps(path, earlier));
    const earlier = editsById.get(id)?.findLast((edit) => edit.paths.some(isOverridden));
    if (earlier) overridden.set(event, earlier.event);
    append(editsById, id, { event, paths });
  }
  return overridden;
}

/** What no experiment explains. Nothing while a key is failing: the user's next edit may well be the answer to that. */
export async function staleValues(lab: Lab): Promise<Finding[]> {
  const baseline = await lab.baseline();
  const final = await finalStateOf(baseline);
  if (final.unsettled?.size !== 0 || !comparable(await baseline.once(fromScratch), final)) return [];
  return (await check(lab, [], 'history-dependent', baseline)).filter(({ severity }) => severity === 'error');
}
