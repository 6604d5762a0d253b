import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LessThan } from 'typeorm';
import { adviceOn, type BodyAdvice, type HistoryEvent, type HistorySource, type LogSummary } from '#events';
import { Database } from '../database/database.js';
import { type Page, pageOf, type PageQuery } from '../http/paging.js';
import { ServiceLog } from '../logger.js';
import { MAX_LAG_MS, mayLag } from './lag.js';
import { LogWriter } from './log-writer.js';
import { Log } from './store/log.entity.js';
import { headOf, type LogHead, LogRows } from './store/log-rows.js';
import { SuitedReconcilers } from './suited-reconcilers.js';
import { addChunk, type EventChunk } from './thread/event-chunks.js';
import { LogThreads } from './thread/pool.js';

export interface StoredHistory extends HistorySource {
  revision: number;
  warnings: string[];
  bodyAdvice: BodyAdvice;
  /** `events` in pieces, for passing on to another process. */
  send(kinds: readonly string[], deliver: (chunk: EventChunk) => Promise<void> | void): Promise<void>;
}

export type LogView = LogHead & LogSummary & { reconcilers: string[]; stale?: true };

/** How long a request waits for a growing log's summary, before it takes the last one. */
const PATIENCE_MS = 2000;

@Injectable()
export class LogsService {
  private readonly refreshing = new Set<string>();

  constructor(
    private readonly database: Database,
    private readonly rows: LogRows,
    private readonly writer: LogWriter,
    private readonly threads: LogThreads,
    private readonly suited: SuitedReconcilers,
    private readonly log: ServiceLog,
  ) {}

  /** Up to date, however long that takes. */
  async get(id: string): Promise<LogView> {
    const log = await this.rows.find(id);
    return this.view(log, log.summaryVersion === log.version ? log.summary : await this.summarize(log));
  }

  /** As `get`, but a very large log that is growing may come with its last summary. */
  async show(id: string): Promise<LogView> {
    const log = await this.rows.find(id);
    return mayLag(log) ? this.viewSoon(log) : this.get(id);
  }

  async list({ name, ...query }: PageQuery & { name?: string }): Promise<Page<LogView>> {
    const logs = this.database.read.createQueryBuilder(Log, 'log').where(name === undefined ? {} : { name });
    const { items, next } = await pageOf(logs, query);
    return { items: await Promise.all(items.map((log) => this.viewSoon(log))), next };
  }

  head(id: string): Promise<LogHead> {
    return this.rows.head(id);
  }

  idOf(reference: string): Promise<string> {
    return this.rows.idOf(reference);
  }

  /** Newest first. */
  heads(): Promise<LogHead[]> {
    return this.rows.heads();
  }

  /** The log as it is now, or was at `revision`, however it grows afterwards. A log thread does the reading. */
  async historySource(id: string, revision?: number): Promise<StoredHistory> {
    const snapshot = await this.rows.snapshot(id, revision);
    const send: StoredHistory['send'] = (kinds, deliver) =>
      this.threads.run(id, 'send', { snapshot, kinds }, { deliver });
    const { warnings, bodyAdvice } = await this.threads.run(id, 'notes', snapshot);
    return {
      send,
      revision: snapshot.revision,
      warnings,
      bodyAdvice,
      adviceForMissingBodies: (kind) => adviceOn(bodyAdvice, kind),
      kinds: () => this.threads.run(id, 'kinds', snapshot),
      events: async (kinds) => {
        const events: HistoryEvent[] = [];
        await send(kinds, (chunk) => addChunk(events, chunk));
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

  private async view(log: Log, summary: LogSummary): Promise<LogView> {
    return { ...headOf(log), ...summary, reconcilers: await this.suited.of(summary) };
  }

  /** At most one summary at a time for a log, and one a minute for a large one, however often it is asked for. */
  private async viewSoon(log: Log): Promise<LogView> {
    if (log.summaryVersion === log.version) return this.view(log, log.summary);
    if (!this.refreshing.has(log.id)) {
      const refresh = this.summarize(log).catch((error: unknown) =>
        this.log.warn('a summary failed', { logId: log.id, error }),
      );
      this.refreshing.add(log.id);
      void refresh.then(async () => {
        if (mayLag(log)) await delay(MAX_LAG_MS, undefined, { ref: false });
        this.refreshing.delete(log.id);
      });
      const fresh = await Promise.race([refresh, delay(PATIENCE_MS, undefined, { ref: false })]);
      if (fresh) return this.view(log, fresh);
    }
    return { ...(await this.view(log, log.summary)), stale: true };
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
