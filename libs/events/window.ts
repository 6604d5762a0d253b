import { InputError } from '#limits';
import type { HistoryEvent } from './history-event.js';
import { printable } from './printable.js';
import { lastInstantOf, sequenceAt } from './state.js';
import { canonicalTime } from './time.js';

/** Each is a sequence number or a time, and is included. */
export interface Bounds {
  from?: string;
  to?: string;
}

/** A stretch of a log. It is empty if `last` is below `first`. A side without a bound has no time. */
export interface Window {
  first: number;
  last: number;
  fromTime?: string;
  toTime?: string;
}

type Moments = readonly Pick<HistoryEvent, 'sequence' | 'time' | 'action'>[];

const isSequence = (point: string): boolean => /^\d+$/.test(point);

export function windowOf(events: Moments, { from, to }: Bounds): Window {
  const last = Math.min(sequenceAt(events, to || undefined), events.length);
  const timeAt = (sequence: number): string | undefined => canonicalTime(events[sequence - 1]?.time);
  const toTime = to ? (isSequence(to) ? timeAt(last) : lastInstantOf(to)) : undefined;
  if (!from) return { first: 1, last, toTime };
  const reached = sequenceAt(events, from);
  if (isSequence(from)) return { first: Math.max(1, reached), last, fromTime: timeAt(reached), toTime };
  const fromTime = canonicalTime(from)!;
  let first = reached + 1;
  while ((timeAt(first - 1) ?? '') >= fromTime) first--;
  return { first, last, fromTime, toTime };
}

export function requireInOrder(events: Moments, { from, to }: Bounds): void {
  if (!from || !to) return;
  const areTimes = !isSequence(from) && !isSequence(to);
  const isReversed =
    sequenceAt(events, from) > sequenceAt(events, to) || (areTimes && canonicalTime(from)! > canonicalTime(to)!);
  if (isReversed) throw new InputError(`The start, ${printable(from)}, is after the end, ${printable(to)}.`);
}
