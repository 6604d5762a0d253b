import { Injectable } from '@nestjs/common';
import type { Divergence, Report } from '#replay';
import { Database, type Transaction } from '../../database/database.js';
import { newId } from '../../database/ids.js';
import { type Page, pageOf, type PageQuery } from '../../http/paging.js';
import type { Run } from '../../runs/run.entity.js';
import { Schedule } from '../../schedules/schedule.entity.js';
import { namespaceTag, StoredSighting } from './sighting.entity.js';

const MOST_SUBJECTS = 100;

/** What one version found in one run, and when that was stored. */
export interface Seen {
  run: Run;
  report: Report;
  found: Divergence;
  at: string;
}

@Injectable()
export class SightingRepository {
  constructor(private readonly database: Database) {}

  page(divergenceId: string, query: PageQuery): Promise<Page<StoredSighting>> {
    const rows = this.database.read.createQueryBuilder(StoredSighting, 'sighting');
    return pageOf(rows.where({ divergenceId }), query, 'seenAt');
  }

  /** In a comparison, that of the last version that showed it. */
  ofRun(divergenceId: string, runId: string): Promise<StoredSighting | null> {
    return this.database.read.findOne(StoredSighting, { where: { divergenceId, runId }, order: { id: 'DESC' } });
  }

  isShownBy(divergenceId: string, { version, digest }: Report['reconciler']): Promise<boolean> {
    return this.database.read.existsBy(StoredSighting, { divergenceId, version, digest });
  }

  wasSeenIn(transaction: Transaction, divergenceId: string, logId: string): Promise<boolean> {
    return transaction.existsBy(StoredSighting, { divergenceId, logId });
  }

  /** Whether the last run with a verdict of an active schedule saw it. */
  isSeenBySchedule(divergenceId: string, exceptId: string | null): Promise<boolean> {
    return this.database.read
      .createQueryBuilder(StoredSighting, 'sighting')
      .innerJoin(Schedule, 'schedule', 'schedule.id = sighting.scheduleId')
      .where({ divergenceId })
      .andWhere('schedule.id <> :exceptId AND NOT schedule.paused', { exceptId: exceptId ?? '' })
      .andWhere('sighting.seenAt >= schedule.lastSuccessAt')
      .getExists();
  }

  async countDivergencesIn(logId: string): Promise<number> {
    const rows = this.database.read.createQueryBuilder(StoredSighting, 'sighting').where({ logId });
    const counted = await rows.select('COUNT(DISTINCT sighting.divergenceId)', 'count').getRawOne<{ count: number }>();
    return Number(counted?.count);
  }

  async add(transaction: Transaction, { run, report, found, at }: Seen): Promise<void> {
    const { severity, summary, needs, subjects, parts = [] } = found;
    await transaction.insert(StoredSighting, {
      id: newId(),
      divergenceId: found.id,
      runId: run.id,
      seenBy: run.type === 'comparison' ? 'comparison' : 'replay',
      scheduleId: run.scheduleId,
      logId: run.logId,
      logRevision: run.logRevision,
      reconciler: report.reconciler.name,
      version: report.reconciler.version,
      digest: report.reconciler.digest,
      whatIf: found.whatIf,
      seenAt: at,
      namespaces: [...new Set(subjects.map(({ namespace }) => namespaceTag(namespace ?? '')))].join(''),
      details: {
        logName: run.logName,
        options: run.options,
        severity,
        summary,
        needs,
        subjects: subjects.slice(0, MOST_SUBJECTS),
        subjectCount: subjects.length,
        partKeys: parts.map(({ key }) => key),
      },
    });
  }

  /** Removes the old ones that a later one repeats, so every filter still finds what it found. */
  async thinOut(before: string): Promise<void> {
    const columns = ['divergenceId', 'logId', 'seenBy', 'version', 'digest', 'whatIf', 'namespaces'];
    const isRepeat = columns.map((column) => `later."${column}" = sightings."${column}"`).join(' AND ');
    const statement = `DELETE FROM sightings WHERE "seenAt" < $1 AND EXISTS (
      SELECT 1 FROM sightings later WHERE ${isRepeat} AND later."seenAt" > sightings."seenAt")`;
    await this.database.write((transaction) => transaction.query(statement, [before]));
  }
}
