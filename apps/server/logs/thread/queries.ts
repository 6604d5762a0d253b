import { diffMarkdown } from '#diff-text';
import { diffOf, type History } from '#events';
import { objectId } from '#kube';
import { encodeCursor } from '../../http/cursor.js';
import type { Page } from '../../http/paging.js';
import type { DiffQuery, EventsQuery, StateQuery } from '../schemas.js';

export async function eventsPage(history: History, query: EventsQuery, after?: number): Promise<Page<object>> {
  const { first, last } = history.windowOf(query);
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

/** As JSON or as Markdown. */
export async function diffPage(history: History, query: DiffQuery, after?: string): Promise<string> {
  const diff = await diffOf(history, { ...query, after });
  const warnings = [...history.allWarnings, ...(await history.filterWarnings(query))];
  if (query.format === 'markdown') return diffMarkdown(diff, warnings);
  return JSON.stringify({ ...diff, next: diff.next ? encodeCursor(diff.next) : null, warnings });
}
