import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { type EntityManager, type FindOptionsWhere, In, IsNull, LessThan } from 'typeorm';
import { Database } from '../../database/database.js';
import { ServiceLog } from '../../logger.js';
import { Segment } from './segment.entity.js';

const SWEEP_EVERY_MS = 10 * 60_000;
const ROWS_PER_WRITE = 200;
const VACUUM_PAGES_PER_WRITE = 2000;

/** Removes the blocks of failed uploads, deleted logs and trimmed segments, a little at a time. */
@Injectable()
export class Sweeper implements OnModuleInit, OnModuleDestroy {
  private timer?: NodeJS.Timeout;
  private lastSweep = Promise.resolve();
  private stopped = false;

  constructor(
    private readonly database: Database,
    private readonly log: ServiceLog,
  ) {}

  onModuleInit(): void {
    this.timer = setInterval(() => void this.sweep(), SWEEP_EVERY_MS).unref();
  }

  async onModuleDestroy(): Promise<void> {
    this.stopped = true;
    clearInterval(this.timer);
    await this.lastSweep;
  }

  async discard(manager: EntityManager, where: FindOptionsWhere<Segment>): Promise<void> {
    await manager.update(Segment, where, { discarded: true, logId: null, expiresAt: new Date(0).toISOString() });
  }

  /** Drops those of these segments that no log has; with none named, every upload in progress. */
  async abandon(ids?: string[]): Promise<void> {
    const where = { logId: IsNull(), ...(ids && { id: In(ids) }) };
    await this.database.write((manager) => this.discard(manager, where)).catch((error) => this.report(error));
    await this.sweep();
  }

  /** Never fails: what is left is found by the next sweep. */
  sweep(): Promise<void> {
    return (this.lastSweep = this.lastSweep.then(() => this.removeExpired()).catch((error) => this.report(error)));
  }

  private report(error: unknown): void {
    this.log.warn('unused blocks could not be removed yet', { error });
  }

  private async removeExpired(): Promise<void> {
    const expired = { expiresAt: LessThan(new Date().toISOString()) };
    while (!this.stopped) {
      const found = await this.database.read.find(Segment, { where: expired, take: ROWS_PER_WRITE });
      if (found.length === 0) break;
      await this.database.write(async (manager) => {
        const ids = found.map(({ id }) => id);
        await this.discard(manager, { id: In(ids), ...expired });
        await this.removeSome(manager, ids);
      });
    }
    if (this.database.dialect === 'sqlite') await this.shrinkFile();
  }

  private async removeSome(manager: EntityManager, ids: string[]): Promise<void> {
    const chosen = `id IN (${ids.map((_, i) => `$${i + 1}`).join()}) AND discarded`;
    await manager.query(
      `DELETE FROM log_blocks WHERE ("segmentId", number) IN (SELECT "segmentId", number FROM log_blocks
         WHERE "segmentId" IN (SELECT id FROM log_segments WHERE ${chosen}) LIMIT ${ROWS_PER_WRITE})`,
      ids,
    );
    await manager.query(
      `DELETE FROM log_segments WHERE ${chosen} AND NOT EXISTS (SELECT 1 FROM log_blocks WHERE "segmentId" = id)`,
      ids,
    );
  }

  private async shrinkFile(): Promise<void> {
    const [free] = await this.database.read.query<{ freelist_count: number }[]>('PRAGMA freelist_count');
    const pages = free?.freelist_count ?? 0;
    for (let left = pages; left > 0 && !this.stopped; left -= VACUUM_PAGES_PER_WRITE)
      await this.database.write((manager) => manager.query(`PRAGMA incremental_vacuum(${VACUUM_PAGES_PER_WRITE})`));
    if (pages > 0) await this.database.checkpoint();
  }
}
