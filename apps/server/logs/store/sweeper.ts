import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Database } from '../../database/database.js';
import { ServiceLog } from '../../logger.js';
import { SegmentRepository } from './segment.repository.js';

const SWEEP_EVERY_MS = 10 * 60_000;
const VACUUM_PAGES_PER_WRITE = 2000;

/** Removes the blocks of failed uploads, deleted logs and trimmed segments, a little at a time. */
@Injectable()
export class Sweeper implements OnModuleInit, OnModuleDestroy {
  private timer?: NodeJS.Timeout;
  private lastSweep = Promise.resolve();
  private stopped = false;

  constructor(
    private readonly database: Database,
    private readonly segments: SegmentRepository,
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

  /** Drops those of these segments that no log has; with none named, every upload in progress. */
  async abandon(ids?: string[]): Promise<void> {
    const hasDiscarded = await this.segments.discardDrafts(ids).catch((error) => this.report(error));
    if (hasDiscarded || !ids) await this.sweep();
  }

  /** Never fails: what is left is found by the next sweep. */
  sweep(): Promise<void> {
    return (this.lastSweep = this.lastSweep.then(() => this.removeExpired()).catch((error) => this.report(error)));
  }

  private report(error: unknown): void {
    this.log.warn('unused blocks could not be removed yet', { error });
  }

  private async removeExpired(): Promise<void> {
    let hasMore = true;
    while (hasMore && !this.stopped) hasMore = await this.segments.removeSomeExpired();
    if (this.database.dialect === 'sqlite') await this.shrinkFile();
  }

  private async shrinkFile(): Promise<void> {
    const [free] = await this.database.read.query<{ freelist_count: number }[]>('PRAGMA freelist_count');
    const pages = free?.freelist_count ?? 0;
    for (let left = pages; left > 0 && !this.stopped; left -= VACUUM_PAGES_PER_WRITE)
      await this.database.write((manager) => manager.query(`PRAGMA incremental_vacuum(${VACUUM_PAGES_PER_WRITE})`));
    if (pages > 0) await this.database.checkpoint();
  }
}
