import { Injectable } from '@nestjs/common';
import { type EntityManager, LessThan } from 'typeorm';
import { type KubernetesEvent, printable, type Window } from '#events';
import { groupKind } from '#kube';
import { Database } from '../../database/database.js';
import { insertRows } from '../../database/rows.js';
import { type Page, pageOf, type PageQuery } from '../../http/paging.js';
import { StoredKubernetesEvent } from './kubernetes-event.entity.js';

export interface KubernetesEventFilter extends Pick<Window, 'fromTime' | 'toTime'> {
  kinds?: string[];
  namespace?: string;
  name?: string;
}

/** The names are made printable, since PostgreSQL takes no NUL in text. */
function valuesOf(logId: string, event: KubernetesEvent): unknown[] {
  const { id, ref, firstTime = '', time = '', count } = event;
  const names = [groupKind(ref), ref.namespace ?? '', ref.name].map(printable);
  return [logId, id, ...names, firstTime, time, count, JSON.stringify(event)];
}

@Injectable()
export class KubernetesEventRepository {
  constructor(private readonly database: Database) {}

  /** Batches may come late, so an Event is replaced only by a later state of it. */
  save(manager: EntityManager, logId: string, events: KubernetesEvent[]): Promise<void> {
    return insertRows(
      manager,
      events.map((event) => valuesOf(logId, event)),
      (values) =>
        `INSERT INTO kubernetes_events ("logId", id, kind, namespace, name, "firstTime", time, count, event)
         VALUES ${values}
         ON CONFLICT ("logId", id) DO UPDATE SET time = excluded.time, count = excluded.count, event = excluded.event
         WHERE (excluded.time, excluded.count) > (kubernetes_events.time, kubernetes_events.count)`,
    );
  }

  async remove(manager: EntityManager, logId: string): Promise<void> {
    await manager.delete(StoredKubernetesEvent, { logId });
  }

  /** Those that last happened before a time. */
  async removeBefore(logId: string, time: string): Promise<void> {
    await this.database.write((manager) => manager.delete(StoredKubernetesEvent, { logId, time: LessThan(time) }));
  }

  async kinds(logId: string): Promise<string[]> {
    const sql = 'SELECT DISTINCT kind FROM kubernetes_events WHERE "logId" = $1';
    return (await this.database.read.query<{ kind: string }[]>(sql, [logId])).map(({ kind }) => kind);
  }

  /** Newest first. */
  async page(logId: string, filter: KubernetesEventFilter, query: PageQuery): Promise<Page<KubernetesEvent>> {
    const { kinds, namespace, name, fromTime, toTime } = filter;
    if (kinds?.length === 0) return { items: [], next: null };
    const rows = this.database.read.createQueryBuilder(StoredKubernetesEvent, 'stored').where({ logId });
    if (kinds) rows.andWhere('stored.kind IN (:...kinds)', { kinds });
    if (namespace) rows.andWhere({ namespace: printable(namespace) });
    if (name) rows.andWhere({ name: printable(name) });
    if (fromTime) rows.andWhere('stored.time >= :fromTime', { fromTime });
    if (toTime) rows.andWhere('stored.firstTime <= :toTime', { toTime });
    const { items, next } = await pageOf(rows, query, 'time');
    return { items: items.map(({ event }) => event), next };
  }
}
