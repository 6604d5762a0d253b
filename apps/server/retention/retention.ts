import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { In, LessThan, Not } from 'typeorm';
import { Poller } from '../background/poller.js';
import { durationSettingMs } from '../background/settings.js';
import { durationMs, isoTime } from '../background/time.js';
import { ServerConfig } from '../config.js';
import { Database } from '../database/database.js';
import { ServiceLog } from '../logger.js';
import { LogRepository } from '../logs/store/log.repository.js';
import { LogWriter } from '../logs/writing/log-writer.js';
import { Run, UNFINISHED } from '../runs/run.entity.js';
import { followedLog } from '../schedules/followed-log.js';
import { Schedule } from '../schedules/schedule.entity.js';
import { Delivery } from '../webhooks/delivery.entity.js';
import { WebhookSettings } from '../webhooks/webhook-settings.js';

const LONGEST_SWEEP_INTERVAL_MS = durationMs('1h');
const ORPHANED_NOTICE_MS = durationMs('1d');
const DELETE_BATCH = 200;

/** Removes what has outlived `RELIST_RETAIN_LOGS` and `RELIST_RETAIN_REPLAYS`. Without them, both are kept for ever. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly poller: Poller;

  constructor(
    config: ServerConfig,
    private readonly database: Database,
    private readonly logs: LogRepository,
    private readonly writer: LogWriter,
    private readonly webhooks: WebhookSettings,
    private readonly log: ServiceLog,
  ) {
    const logsMs = durationSettingMs(config, 'RELIST_RETAIN_LOGS');
    const runsMs = durationSettingMs(config, 'RELIST_RETAIN_REPLAYS');
    const intervalMs = Math.min(LONGEST_SWEEP_INTERVAL_MS, (logsMs ?? Infinity) / 4, (runsMs ?? Infinity) / 4);
    this.poller = new Poller('retention', intervalMs, log, async () => {
      if (runsMs) await this.sweepRuns(runsMs);
      if (logsMs) await this.sweepLogs(logsMs);
      await this.sweepNotices();
    });
  }

  onApplicationBootstrap(): void {
    this.poller.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.poller.stop();
  }

  private async sweepRuns(keepMs: number): Promise<void> {
    const where = { finishedAt: LessThan(isoTime(-keepMs)) };
    for (;;) {
      const old = await this.database.read.find(Run, { select: { id: true }, where, take: DELETE_BATCH });
      if (old.length === 0) return;
      await this.database.write((manager) => manager.delete(Run, { id: In(old.map(({ id }) => id)) }));
      this.log.info('old runs removed', { count: old.length });
    }
  }

  private async sweepLogs(keepMs: number): Promise<void> {
    const logs = await this.logs.heads();
    const schedules = await this.database.read.find(Schedule);
    for (const { id, live, createdAt } of logs) {
      const followers = schedules.filter(({ replay }) => followedLog(replay, logs)?.id === id);
      const cutoff = isoTime(-Math.max(keepMs, ...followers.map(({ window }) => (window ? durationMs(window) : 0))));
      if (!live && (createdAt >= cutoff || followers.length > 0)) continue;
      if (await this.database.read.existsBy(Run, { logId: id, status: In(UNFINISHED) })) continue;
      try {
        // A live log stays, because a sender is configured with its id.
        await (live ? this.writer.trim(id, cutoff) : this.writer.remove(id));
        if (!live) this.log.info('old log removed', { logId: id });
      } catch (error) {
        this.log.warn('retention skipped a log', { logId: id, error });
      }
    }
  }

  /** Those for a receiver that has left the configuration, which no sender takes. */
  private async sweepNotices(): Promise<void> {
    const receiver = Not(In([...this.webhooks.receivers.keys()]));
    const where = { receiver, dueAt: LessThan(isoTime(-ORPHANED_NOTICE_MS)) };
    if (await this.database.read.existsBy(Delivery, where))
      await this.database.write((manager) => manager.delete(Delivery, where));
  }
}
