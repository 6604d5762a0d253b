import { Injectable } from '@nestjs/common';
import { In, MoreThan, Not } from 'typeorm';
import { isoTime } from '../../background/time.js';
import { Database, type Transaction } from '../../database/database.js';
import { type Page, pageOf } from '../../http/paging.js';
import { splitReference } from '../../reconcilers/reconcilers.service.js';
import type { DivergenceFilter } from '../divergence-schemas.js';
import { FormerId, StoredDivergence } from './divergence.entity.js';
import { namespaceTag, StoredSighting } from './sighting.entity.js';

const LIFE_LOCK = 7_354_782;

export type Counted = Pick<StoredDivergence, 'reconciler' | 'kind' | 'severity' | 'state' | 'mutedUntil'>;

@Injectable()
export class DivergenceRepository {
  constructor(private readonly database: Database) {}

  /** With its reproduction. */
  whole(id: string): Promise<StoredDivergence | null> {
    const rows = this.database.read.createQueryBuilder(StoredDivergence, 'divergence');
    return rows.addSelect('divergence.reproduction').where({ id }).getOne();
  }

  among(ids: string[], from: Transaction = this.database.read): Promise<StoredDivergence[]> {
    return from.find(StoredDivergence, { where: { id: In(ids) }, order: { id: 'ASC' } });
  }

  /** Of those that have `formerId` among their `formerIds`. */
  async laterIds(formerId: string, from: Transaction = this.database.read): Promise<string[]> {
    const later = await from.find(FormerId, { where: { formerId }, order: { divergenceId: 'ASC' } });
    return later.map(({ divergenceId }) => divergenceId);
  }

  page(filter: DivergenceFilter): Promise<Page<StoredDivergence>> {
    const { kind, cause, severity, state, namespace, logId, whatIf } = filter;
    const { name, version } = splitReference(filter.reconciler ?? '');
    const rows = this.database.read.createQueryBuilder(StoredDivergence, 'divergence');
    for (const [column, value] of Object.entries({ kind, cause, severity, reconciler: name }))
      if (value) rows.andWhere({ [column]: value });

    const now = isoTime();
    if (state === 'muted') rows.andWhere({ lastMuteEnd: MoreThan(now) });
    else if (state) rows.andWhere({ state });
    if (state === 'open' || state === 'regressed')
      rows.andWhere('(divergence.mutedUntil IS NULL OR divergence.mutedUntil <= :now)', { now });

    const conditions = [
      ...(version ? ['seen.version = :version'] : []),
      ...(logId ? ['seen.logId = :logId'] : []),
      ...(namespace ? ['seen.namespaces LIKE :tag'] : []),
      ...(whatIf === undefined ? [] : [whatIf ? 'seen.whatIf' : 'NOT seen.whatIf']),
    ];
    if (conditions.length > 0) {
      const sightings = rows.subQuery().select('1').from(StoredSighting, 'seen');
      sightings.where(['seen.divergenceId = divergence.id', ...conditions].join(' AND '));
      const parameters = { version, logId, tag: `%${namespaceTag(namespace ?? '')}%` };
      rows.andWhere(`EXISTS ${sightings.getQuery()}`, parameters);
    }
    return pageOf(rows, filter, 'firstSeenAt');
  }

  /** Those last seen first. */
  async unresolvedIds(reconciler: string, most: number): Promise<string[]> {
    const rows = await this.database.read.find(StoredDivergence, {
      select: { id: true, lastSeenAt: true },
      where: { reconciler, state: Not('resolved') },
      order: { lastSeenAt: 'DESC' },
      take: most,
    });
    return rows.map(({ id }) => id);
  }

  seenByReplays(): Promise<Counted[]> {
    const select = { id: true, reconciler: true, kind: true, severity: true, state: true, mutedUntil: true };
    return this.database.read.find(StoredDivergence, { select, where: { timesSeen: MoreThan(0) } });
  }

  /** Servers that share PostgreSQL take turns at changing divergences, until the transaction ends. SQLite has one writer anyway. */
  async lock(transaction: Transaction): Promise<void> {
    if (this.database.dialect === 'postgres') await transaction.query('SELECT pg_advisory_xact_lock($1)', [LIFE_LOCK]);
  }

  async insert(transaction: Transaction, row: StoredDivergence): Promise<void> {
    await transaction.insert(StoredDivergence, row);
  }

  async update(transaction: Transaction, id: string, changed: Partial<StoredDivergence>): Promise<void> {
    await transaction.update(StoredDivergence, { id }, changed);
  }

  async addFormerIds(transaction: Transaction, divergenceId: string, formerIds: string[]): Promise<void> {
    if (formerIds.length === 0) return;
    const rows = formerIds.map((formerId) => ({ formerId, divergenceId }));
    await transaction.createQueryBuilder().insert().into(FormerId).values(rows).orIgnore().execute();
  }
}
