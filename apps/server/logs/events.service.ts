import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { decodeCursor } from '../http/paging.js';
import type { EventsQuery, StateQuery, TimelineQuery } from './schemas.js';
import { LogRows } from './store/log-rows.js';
import { LogThreads } from './thread/pool.js';

function positionOf<T>({ cursor }: { cursor?: string }, schema: z.ZodType<T>): T | undefined {
  return cursor ? decodeCursor(cursor, schema) : undefined;
}

/** Each answer is JSON that a log thread has already encoded, as a page of objects can be many megabytes. */
@Injectable()
export class EventsService {
  constructor(
    private readonly rows: LogRows,
    private readonly threads: LogThreads,
  ) {}

  async events(id: string, query: EventsQuery): Promise<Uint8Array> {
    const after = positionOf(query, z.int().min(0));
    return this.threads.run(id, 'events', { snapshot: await this.rows.snapshot(id), query, after });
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
