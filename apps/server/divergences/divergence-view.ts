import type { Divergence, Report } from '#replay';
import { isoTime } from '../background/time.js';
import type { Run } from '../runs/run.entity.js';
import type { DivergenceState, DivergenceView, Sighting } from '../views.js';
import type { StoredDivergence } from './divergence.entity.js';
import { inForce } from './mutes.js';

/** `stateOf` in SQL, for the alias `divergence` and the parameter `now`. */
export const STATE_SQL = `CASE WHEN divergence.state <> 'resolved' AND "divergence"."mutedUntil" > :now THEN 'muted' ELSE divergence.state END`;

export function stateOf({ state, mutedUntil }: StoredDivergence): DivergenceState {
  return state !== 'resolved' && mutedUntil !== null && mutedUntil > isoTime() ? 'muted' : state;
}

export function sightingOf(run: Run, { reconciler: { name, version } }: Report, divergence: Divergence): Sighting {
  return { ...divergence, reconciler: { name, version }, replayId: run.id, seenBy: run.type, logId: run.logId };
}

export function latestSighting({ sighting, reproduction }: StoredDivergence): Sighting {
  return { ...(JSON.parse(sighting) as Sighting), ...(reproduction && { reproduction: JSON.parse(reproduction) }) };
}

export function divergenceView(row: StoredDivergence, sighting = latestSighting(row)): DivergenceView {
  const { note, firstSeenAt, lastSeenAt, timesSeen, resolvedAt, resolvedBy } = row;
  const mutes = inForce(row.mutes, isoTime());
  return { ...sighting, state: stateOf(row), note, mutes, firstSeenAt, lastSeenAt, timesSeen, resolvedAt, resolvedBy };
}
