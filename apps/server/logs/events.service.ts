import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { KubernetesEvent } from '#events';
import { decodeCursor, type Page } from '../http/paging.js';
import type { DiffQuery, EventsQuery, KubernetesEventsQuery, StateQuery, TimelineQuery } from './schemas.js';
import { KubernetesEventRows } from './store/kubernetes-event-rows.js';
import { LogRows } from './store/log-rows.js';
import { LogThreads } from './thread/pool.js';

const KUBERNETES_EVENTS_BESIDE_OBJECT = 100;

function positionOf<T>({ cursor }: { cursor?: string }, schema: z.ZodType<T>): T | undefined {
  return cursor ? decodeCursor(cursor, schema) : undefined;
}

/** Each answer is JSON that a log thread has already encoded, as a page of objects can be many megabytes. */
@Injectable()
export class EventsService {
  constructor(
    private readonly rows: LogRows,
    private readonly kubernetesEventRows: KubernetesEventRows,
    private readonly threads: LogThreads,
  ) {}

  async events(id: string, query: EventsQuery): Promise<Uint8Array> {
    const after = positionOf(query, z.int().min(0));
    const isOneObject = query.name && !query.actor && !query.cursor;
    const reported = isOneObject
      ? await this.kubernetesEvents(id, { ...query, limit: KUBERNETES_EVENTS_BESIDE_OBJECT })
      : undefined;
    const kubernetesEvents = reported?.items.length ? reported.items : undefined;
    return this.threads.run(id, 'events', { snapshot: await this.rows.snapshot(id), query, after, kubernetesEvents });
  }

  async kubernetesEvents(id: string, query: KubernetesEventsQuery): Promise<Page<KubernetesEvent>> {
    const snapshot = await this.rows.snapshot(id);
    const kinds = query.kind ? await this.kubernetesEventRows.kinds(id) : [];
    const resolved = await this.threads.run(id, 'resolve', { snapshot, query, kinds });
    return this.kubernetesEventRows.page(id, { ...resolved, namespace: query.namespace, name: query.name }, query);
  }

  async diff(id: string, query: DiffQuery): Promise<Uint8Array> {
    const after = positionOf(query, z.string());
    return this.threads.run(id, 'diff', { snapshot: await this.rows.snapshot(id), query, after });
  }

  async state(id: string, query: StateQuery): Promise<Uint8Array> {
    const after = positionOf(query, z.string());
    return this.threads.run(id, 'state', { snapshot: await this.rows.snapshot(id), query, after });
  }

  async timeline(id: string, query: TimelineQuery): Promise<Uint8Array> {
    const after = positionOf(query, z.int().min(0));
    return this.threads.run(id, 'timeline', { snapshot: await this.rows.snapshot(id), query, after });
  }
}
