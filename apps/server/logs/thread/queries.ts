import { canonicalTime, type History } from '#events';
import { objectId } from '#kube';
import { encodeCursor } from '../../http/cursor.js';
import type { Page } from '../../http/paging.js';
import type { EventsQuery, StateQuery } from '../schemas.js';

/** The sequence numbers from `from` to `to`, both included. */
export function rangeOf(history: History, { from, to }: { from?: string; to?: string }): [number, number] {
  const { outline } = history;
  const last = Math.min(history.sequenceAt(to || undefined), outline.length);
  if (!from) return [1, last];
  const reached = history.sequenceAt(from);
  if (/^\d+$/.test(from)) return [Math.max(1, reached), last];
  const start = canonicalTime(from)!;
  let first = reached + 1;
  while ((canonicalTime(outline[first - 2]?.time) ?? '') >= start) first--;
  return [first, last];
}

export async function eventsPage(history: History, query: EventsQuery, after?: number): Promise<Page<object>> {
  const [first, last] = rangeOf(history, query);
  const matches = history.matcher(query);
  const step = query.order === 'asc' ? 1 : -1;
  let sequence = step > 0 ? Math.max(first, (after ?? 0) + 1) : Math.min(last, (after ?? Infinity) - 1);
  const found: number[] = [];
  for (; sequence >= first && sequence <= last && found.length <= query.limit; sequence += step) {
    const entry = history.outline[sequence - 1]!;
    if ((!query.action || entry.action === query.action) && matches(entry)) found.push(sequence);
  }
  const events = await history.view(found.slice(0, query.limit));
  return {
    items: query.bodies ? events : events.map((event) => ({ ...event, before: undefined, after: undefined })),
    next: found.length > query.limit ? encodeCursor(found[query.limit - 1]) : null,
  };
}

export async function statePage(history: History, query: StateQuery, after?: string): Promise<Page<object>> {
  const found = await history.state({ ...query, at: query.at || undefined, after, limit: query.limit + 1 });
  const items = found.slice(0, query.limit);
  return { items, next: found.length > query.limit ? encodeCursor(objectId(items.at(-1)!)) : null };
}
