import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LessThan } from 'typeorm';
import type { HistoryEvent, HistorySource, LogSummary } from '#events';
import { Database } from '../database/database.js';
import { type Page, pageOf, type PageQuery } from '../http/paging.js';
import { ServiceLog } from '../logger.js';
import { LogWriter } from './log-writer.js';
import { Log } from './store/log.entity.js';
import { headOf, type LogHead, LogRows } from './store/log-rows.js';
import { addChunk } from './thread/event-chunks.js';
import { LogThreads } from './thread/pool.js';

export type LogView = LogHead & LogSummary;

/** How long a list waits for the summaries of growing logs, before it shows their last ones. */
const LIST_PATIENCE_MS = 2000;

@Injectable()
export class LogsService {
  private readonly refreshing = new Map<string, Promise<LogSummary>>();

  constructor(
    private readonly database: Database,
    private readonly rows: LogRows,
    private readonly writer: LogWriter,
    private readonly threads: LogThreads,
    private readonly log: ServiceLog,
  ) {}

  async get(id: string): Promise<LogView> {
    const log = await this.rows.find(id);
    return { ...headOf(log), ...(log.summaryVersion === log.version ? log.summary : await this.summarize(log)) };
  }

  async list({ name, ...query }: PageQuery & { name?: string }): Promise<Page<LogView>> {
    const logs = this.database.read.createQueryBuilder(Log, 'log').where(name === undefined ? {} : { name });
    const { items, next } = await pageOf(logs, query);
    const patience = delay(LIST_PATIENCE_MS, undefined, { ref: false });
    const views = items.map(async (log) => {
      const fresh = log.summaryVersion === log.version ? undefined : await Promise.race([this.refresh(log), patience]);
      return { ...headOf(log), ...(fresh ?? log.summary) };
    });
    return { items: await Promise.all(views), next };
  }

  head(id: string): Promise<LogHead> {
    return this.rows.head(id);
  }

  /** Newest first. */
  heads(): Promise<LogHead[]> {
    return this.rows.heads();
  }

  /** The log as it is now, or was at `revision`, however it grows afterwards. A log thread does the reading. */
  async historySource(id: string, revision?: number): Promise<HistorySource & { revision: number }> {
    const snapshot = await this.rows.snapshot(id, revision);
    return {
      revision: snapshot.revision,
      kinds: () => this.threads.run(id, 'kinds', snapshot),
      events: async (kinds) => {
        const events: HistoryEvent[] = [];
        await this.threads.run(id, 'send', { snapshot, kinds }, { deliver: (chunk) => addChunk(events, chunk) });
        return events;
      },
    };
  }

  remove(id: string): Promise<void> {
    return this.writer.remove(id);
  }

  /** Drops the events before a time, except those that the state at that time and later depends on. */
  trim(id: string, before: string): Promise<void> {
    return this.writer.trim(id, before);
  }

  /** At most one at a time for a log, however often it is listed. */
  private refresh(log: Log): Promise<LogSummary> {
    const running = this.refreshing.get(log.id);
    if (running) return running;
    const started = this.summarize(log)
      .catch((error: unknown) => (this.log.warn('a summary failed', { logId: log.id, error }), log.summary))
      .finally(() => this.refreshing.delete(log.id));
    this.refreshing.set(log.id, started);
    return started;
  }

  private async summarize({ id, generation, revision, records, version, tally }: Log): Promise<LogSummary> {
    const summary = await this.threads.run(id, 'summary', { logId: id, generation, revision, records, version, tally });
    // Only a cache, so a full disk does not stop a read.
    await this.database
      .write((manager) =>
        manager.update(Log, { id, summaryVersion: LessThan(version) }, { summary, summaryVersion: version }),
      )
      .catch((error: unknown) => this.log.warn('a summary was not saved', { logId: id, error }));
    return summary;
  }
}
