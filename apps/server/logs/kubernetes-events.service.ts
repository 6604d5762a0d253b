import { Injectable } from '@nestjs/common';
import type { KubernetesEvent } from '#events';
import type { Page } from '../http/paging.js';
import { LogReaders } from './reading/log-readers.js';
import type { EventsQuery, KubernetesEventsQuery } from './schemas.js';
import { KubernetesEventRepository } from './store/kubernetes-event.repository.js';

const MOST_BESIDE_OBJECT = 100;

@Injectable()
export class KubernetesEventsService {
  constructor(
    private readonly events: KubernetesEventRepository,
    private readonly readers: LogReaders,
  ) {}

  async page(logId: string, query: KubernetesEventsQuery): Promise<Page<KubernetesEvent>> {
    const kinds = query.kind ? await this.events.kinds(logId) : [];
    const resolved = await this.readers.askLatest(logId, 'resolve', query, kinds);
    return this.events.page(logId, { ...resolved, namespace: query.namespace, name: query.name }, query);
  }

  /** The latest about an object, if the query is for the first page of one object's history and there are any. */
  async beside(logId: string, query: EventsQuery): Promise<KubernetesEvent[] | undefined> {
    if (!query.name || query.actor || query.cursor) return undefined;
    const { items } = await this.page(logId, { ...query, limit: MOST_BESIDE_OBJECT });
    return items.length > 0 ? items : undefined;
  }
}
