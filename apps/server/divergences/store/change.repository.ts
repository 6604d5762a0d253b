import { Injectable } from '@nestjs/common';
import { In, LessThanOrEqual, MoreThan } from 'typeorm';
import { isoTime } from '../../background/time.js';
import { Database, type Transaction } from '../../database/database.js';
import { newId } from '../../database/ids.js';
import { type Page, pageOf, type PageQuery } from '../../http/paging.js';
import type { Run } from '../../runs/run.entity.js';
import type { ChangeType, Mute } from '../../views.js';
import { describeMute } from '../mutes.js';
import { Change, type ChangeDetails } from './change.entity.js';

export interface NewChange extends ChangeDetails {
  type: ChangeType;
  run?: Run;
  at?: string;
}

@Injectable()
export class ChangeRepository {
  constructor(private readonly database: Database) {}

  page(divergenceId: string, query: PageQuery): Promise<Page<Change>> {
    const rows = this.database.read.createQueryBuilder(Change, 'change');
    return pageOf(rows.where({ divergenceId, at: LessThanOrEqual(isoTime()) }), query, 'at');
  }

  resolutionsBy(runIds: string[]): Promise<Change[]> {
    return this.database.read.find(Change, { where: { runId: In(runIds), type: 'resolved' }, order: { id: 'ASC' } });
  }

  async add(transaction: Transaction, divergenceId: string, change: NewChange): Promise<void> {
    const { type, run, at = isoTime(), ...details } = change;
    const cause = { runId: run?.id ?? null, runType: run?.type ?? null };
    await transaction.insert(Change, { id: newId(), divergenceId, at, type, ...cause, details });
  }

  /** Replaces the ends that are still to come with those of `mutes`, which are in force. */
  async planEnds(transaction: Transaction, divergenceId: string, mutes: Mute[]): Promise<void> {
    await transaction.delete(Change, { divergenceId, type: 'mute-ended', at: MoreThan(isoTime()) });
    for (const mute of mutes) {
      if (mute.until === null) continue;
      const reason = `The mute of ${describeMute(mute)} came to its end.`;
      await this.add(transaction, divergenceId, { type: 'mute-ended', at: mute.until, reason, note: mute.note });
    }
  }
}
