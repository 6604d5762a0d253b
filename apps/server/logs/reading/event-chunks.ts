import type { HistoryEvent } from '#events';
import type { KubeObject } from '#kube';

const EVENTS_PER_CHUNK = 100;

/** A `before` that is an earlier event's `after` travels as that event's index, and is shared again on arrival. */
export type EventChunk = { event: HistoryEvent; beforeIndex?: number }[];

/** Receiving a message blocks a process for as long as the message is large, so a history travels in pieces. */
export function* chunksOf(events: HistoryEvent[]): Generator<EventChunk> {
  const sent = new Map<KubeObject | undefined, number>();
  for (let start = 0; start < events.length; start += EVENTS_PER_CHUNK)
    yield events.slice(start, start + EVENTS_PER_CHUNK).map((event, i) => {
      const beforeIndex = sent.get(event.before);
      if (event.after) sent.set(event.after, start + i);
      return beforeIndex === undefined ? { event } : { event: { ...event, before: undefined }, beforeIndex };
    });
}

export function addChunk(events: HistoryEvent[], chunk: EventChunk): void {
  for (const { event, beforeIndex } of chunk) {
    if (beforeIndex !== undefined) event.before = events[beforeIndex]?.after;
    events.push(event);
  }
}
