import { refId, type KubeObject } from '#kube';
import { InputError } from '#limits';
import type { HistoryEvent } from './history-event.js';
import { compareText } from './history/order.js';
import { printable } from './printable.js';
import { canonicalTime } from './time.js';

type Moment = Pick<HistoryEvent, 'sequence' | 'time' | 'action'>;

/** A time as it is printed, to the millisecond, includes the event that it was taken from. */
export function lastInstantOf(typed: string): string | undefined {
  const time = canonicalTime(typed);
  return time && /\.\d{3}(?!\d)/.test(typed) ? `${time.slice(0, 23)}999Z` : time;
}

/** The last sequence number that counts at a point given as one, or as a time. Without a point, all count. */
export function sequenceAt(events: readonly Moment[], at?: number | string): number {
  if (at === undefined) return events.at(-1)?.sequence ?? 0;
  if (/^\d+$/.test(String(at))) return Number(at);
  const limit = typeof at === 'string' ? lastInstantOf(at) : undefined;
  if (!limit) {
    throw new InputError(
      `"${printable(String(at))}" is neither a sequence number nor a time such as 2025-03-01T03:12:00Z.`,
    );
  }
  if (!events.some((event) => event.time) && events.some(({ action }) => action !== 'exists')) {
    throw new InputError('This log has no times. Give a sequence number instead.');
  }
  const later = events.find((event) => event.time !== undefined && (canonicalTime(event.time) ?? '') > limit);
  return later ? later.sequence - 1 : (events.at(-1)?.sequence ?? 0);
}

/** The objects that exist after the events up to a point, sorted by kind, namespace and name. */
export function stateAt(events: readonly HistoryEvent[], at?: number | string): KubeObject[] {
  const last = sequenceAt(events, at);
  const objects = new Map<string, KubeObject>();
  for (const { sequence, ref, gone, after } of events) {
    if (sequence > last) break;
    if (gone) objects.delete(refId(ref));
    else if (after) objects.set(refId(ref), after);
  }
  return [...objects].sort(([a], [b]) => compareText(a, b)).map(([, object]) => object);
}
