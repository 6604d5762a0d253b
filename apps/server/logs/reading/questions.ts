import type { CheckOptions, Examination } from '#check';
import { diffMarkdown } from '#diff-text';
import { type BodyAdvice, diffOf, type EventFilter, type History, type KubernetesEvent } from '#events';
import type { LogSummary, Stretch, Window } from '#events';
import { objectId } from '#kube';
import { encodeCursor } from '../../http/cursor.js';
import type { DiffQuery, EventsQuery, KubernetesEventsQuery, StateQuery, TimelineQuery } from '../schemas.js';
import type { DiffPage, EventPage } from '../views.js';
import { chunksOf, type EventChunk } from './event-chunks.js';
import { timelineOf } from './timeline.js';

export type QuestionName = keyof Questions;

/** A page of objects can be many megabytes, so it is encoded here, and the server only sends it on. */
async function encoded(page: object, history: History, filter: EventFilter): Promise<Uint8Array> {
  const warnings = await history.filterWarnings(filter);
  return Buffer.from(JSON.stringify(warnings.length > 0 ? { ...page, warnings } : page));
}

/** All that can be asked of a stored log. Each method takes its history, and then plain data. */
export class Questions {
  constructor(private readonly deliver: (recipient: number, chunk: EventChunk) => Promise<void>) {}

  summary(history: History): Promise<LogSummary> {
    return history.summary();
  }

  kinds(history: History, writers?: readonly string[]): Promise<string[]> {
    return history.kinds(writers);
  }

  notes({ warnings, bodyAdvice }: History): { warnings: string[]; bodyAdvice: BodyAdvice } {
    return { warnings, bodyAdvice };
  }

  neededFrom(history: History, time: string): Uint32Array {
    return Uint32Array.from(history.neededFrom(time));
  }

  async examine(history: History, options: CheckOptions): Promise<Examination> {
    // It brings the engine with it, which would slow the start of every reader.
    const { examine } = await import('#check');
    return examine(history, options);
  }

  async send(history: History, recipient: number, kinds: readonly string[], stretch?: Stretch): Promise<void> {
    for (const chunk of chunksOf(await history.events(kinds, stretch))) await this.deliver(recipient, chunk);
  }

  async events(
    history: History,
    query: EventsQuery,
    after?: number,
    kubernetesEvents?: KubernetesEvent[],
  ): Promise<Uint8Array> {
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
    const items = query.bodies ? events : events.map((event) => ({ ...event, before: undefined, after: undefined }));
    const next = found.length > query.limit ? encodeCursor(found[query.limit - 1]) : null;
    return encoded({ items, next, kubernetesEvents } satisfies EventPage, history, query);
  }

  async state(history: History, query: StateQuery, after?: string): Promise<Uint8Array> {
    const found = await history.state({ ...query, at: query.at || undefined, after, limit: query.limit + 1 });
    const items = found.slice(0, query.limit);
    const next = found.length > query.limit ? encodeCursor(objectId(items.at(-1)!)) : null;
    return encoded({ items, next }, history, query);
  }

  /** As JSON or as Markdown. */
  async diff(history: History, query: DiffQuery, after?: string): Promise<Uint8Array> {
    const diff = await diffOf(history, { ...query, after });
    const warnings = [...history.allWarnings, ...(await history.filterWarnings(query))];
    if (query.format === 'markdown') return Buffer.from(diffMarkdown(diff, warnings));
    const page: DiffPage = { ...diff, next: diff.next ? encodeCursor(diff.next) : null, warnings };
    return Buffer.from(JSON.stringify(page));
  }

  timeline(history: History, query: TimelineQuery, after?: number): Promise<Uint8Array> {
    return encoded(timelineOf(history, query, after), history, query);
  }

  /** What only the history knows of a query for Kubernetes Events: the times of its points, and its CRDs' short names. */
  resolve(history: History, query: KubernetesEventsQuery, kinds: string[]): Window & { kinds?: string[] } {
    const { kind: typed } = query;
    return {
      ...history.windowOf(query),
      kinds: typed ? kinds.filter((kind) => history.isKind(typed, kind)) : undefined,
    };
  }
}
