import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { CheckOptions, Examination } from '#check';
import {
  adviceOn,
  type BodyAdvice,
  type HistoryEvent,
  type HistorySource,
  type LogSummary,
  type Stretch,
} from '#events';
import type { Page } from '../http/paging.js';
import { ServiceLog } from '../logger.js';
import { MAX_LAG_MS, mayLag } from './lag.js';
import { addChunk } from './reading/event-chunks.js';
import { type Deliver, LogReaders } from './reading/log-readers.js';
import type { LogsQuery } from './schemas.js';
import type { Log } from './store/log.entity.js';
import { headOf, LogRepository } from './store/log.repository.js';
import { SuitedReconcilers } from './suited-reconcilers.js';
import type { LogView } from './views.js';

export interface StoredHistory extends HistorySource {
  revision: number;
  warnings: string[];
  bodyAdvice: BodyAdvice;
  /** `events` in pieces, for passing on to another process. */
  send(kinds: readonly string[], deliver: Deliver, stretch?: Stretch): Promise<void>;
  examine(options: CheckOptions): Promise<Examination>;
}

/** How long a request waits for a growing log's summary, before it takes the last one. */
const PATIENCE_MS = 2000;

/** A log with its summary, which is made when it is first asked for after a change; and a log as a replay's source. */
@Injectable()
export class LogsService {
  private readonly refreshing = new Set<string>();

  constructor(
    private readonly logs: LogRepository,
    private readonly readers: LogReaders,
    private readonly suited: SuitedReconcilers,
    private readonly log: ServiceLog,
  ) {}

  /** Up to date, however long that takes. */
  async get(id: string): Promise<LogView> {
    const log = await this.logs.find(id);
    return this.view(log, log.summaryVersion === log.version ? log.summary : await this.summarize(log));
  }

  /** As `get`, but a very large log that is growing may come with its last summary. */
  async show(id: string): Promise<LogView> {
    const log = await this.logs.find(id);
    return mayLag(log) ? this.viewSoon(log) : this.get(id);
  }

  async list(query: LogsQuery): Promise<Page<LogView>> {
    const { items, next } = await this.logs.page(query);
    return { items: await Promise.all(items.map((log) => this.viewSoon(log))), next };
  }

  /** The log as it is now, or was at `revision`, however it grows afterwards. */
  async historySource(id: string, revision?: number): Promise<StoredHistory> {
    const snapshot = await this.logs.snapshot(id, revision);
    const send: StoredHistory['send'] = (kinds, deliver, stretch) =>
      this.readers.send(snapshot, kinds, deliver, stretch);
    const { warnings, bodyAdvice } = await this.readers.ask(snapshot, 'notes');
    return {
      send,
      revision: snapshot.revision,
      warnings,
      bodyAdvice,
      adviceForMissingBodies: (kind) => adviceOn(bodyAdvice, kind),
      kinds: (writers) => this.readers.ask(snapshot, 'kinds', writers),
      examine: (options) => this.readers.ask(snapshot, 'examine', options),
      events: async (kinds, stretch) => {
        const events: HistoryEvent[] = [];
        await send(kinds, (chunk) => addChunk(events, chunk), stretch);
        return events;
      },
    };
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
    const summary = await this.readers.ask({ logId: id, generation, revision, records, version, tally }, 'summary');
    // Only a cache, so a full disk does not stop a read.
    await this.logs
      .saveSummary(id, summary, version)
      .catch((error: unknown) => this.log.warn('a summary was not saved', { logId: id, error }));
    return summary;
  }
}
