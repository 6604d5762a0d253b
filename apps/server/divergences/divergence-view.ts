import type { Divergence, Report } from '#replay';
import { isoTime } from '../background/time.js';
import type { Run } from '../runs/run.entity.js';
import type { DivergenceState, DivergenceView, Sighting } from '../views.js';
import { inForce, noteAfter } from './mutes.js';
import type { StoredDivergence } from './store/divergence.entity.js';

export function stateOf({ state, mutedUntil }: Pick<StoredDivergence, 'state' | 'mutedUntil'>): DivergenceState {
  return state !== 'resolved' && mutedUntil !== null && mutedUntil > isoTime() ? 'muted' : state;
}

export function sightingOf(run: Run, { reconciler: { name, version } }: Report, divergence: Divergence): Sighting {
  const seenBy = run.type === 'comparison' ? 'comparison' : 'replay';
  return { ...divergence, reconciler: { name, version }, replayId: run.id, seenBy, logId: run.logId };
}

export function leadingSighting({ sighting, reproduction }: StoredDivergence): Sighting {
  return { ...(JSON.parse(sighting) as Sighting), ...(reproduction && { reproduction: JSON.parse(reproduction) }) };
}

export function divergenceView(row: StoredDivergence, sighting = leadingSighting(row)): DivergenceView {
  const { firstSeenAt, lastSeenAt, timesSeen, resolvedAt, resolvedBy } = row;
  const mutes = inForce(row.mutes, isoTime());
  const note = noteAfter(row.note, row.mutes, mutes);
  return { ...sighting, state: stateOf(row), note, mutes, firstSeenAt, lastSeenAt, timesSeen, resolvedAt, resolvedBy };
}
