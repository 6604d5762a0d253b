import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Poller } from '../background/poller.js';
import { durationSettingMs } from '../background/settings.js';
import { durationMs, isoTime } from '../background/time.js';
import { ServerConfig } from '../config.js';
import { SightingRepository } from '../divergences/store/sighting.repository.js';
import { ServiceLog } from '../logger.js';
import { LogRepository } from '../logs/store/log.repository.js';
import { LogWriter } from '../logs/writing/log-writer.js';
import { RunRepository } from '../runs/run.repository.js';
import { followedLog } from '../schedules/followed-log.js';
import { ScheduleRepository } from '../schedules/schedule.repository.js';
import { DeliveryRepository } from '../webhooks/delivery.repository.js';
import { WebhookSettings } from '../webhooks/webhook-settings.js';

const LONGEST_SWEEP_INTERVAL_MS = durationMs('1h');
const ORPHANED_NOTICE_MS = durationMs('1d');

/** Removes what has outlived `RELIST_RETAIN_LOGS` and `RELIST_RETAIN_REPLAYS`. Without them, both are kept for ever. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly poller: Poller;

  constructor(
    config: ServerConfig,
    private readonly runs: RunRepository,
    private readonly sightings: SightingRepository,
    private readonly schedules: ScheduleRepository,
    private readonly deliveries: DeliveryRepository,
    private readonly logs: LogRepository,
    private readonly writer: LogWriter,
    webhooks: WebhookSettings,
    private readonly log: ServiceLog,
  ) {
    const logsMs = durationSettingMs(config, 'RELIST_RETAIN_LOGS');
    const runsMs = durationSettingMs(config, 'RELIST_RETAIN_REPLAYS');
    const intervalMs = Math.min(LONGEST_SWEEP_INTERVAL_MS, (logsMs ?? Infinity) / 4, (runsMs ?? Infinity) / 4);
    this.poller = new Poller('retention', intervalMs, log, async () => {
      if (runsMs) await this.sweepRuns(runsMs);
      if (logsMs) await this.sweepLogs(logsMs);
      await this.deliveries.removeOrphans([...webhooks.receivers.keys()], isoTime(-ORPHANED_NOTICE_MS));
    });
  }

  onApplicationBootstrap(): void {
    this.poller.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.poller.stop();
  }

  private async sweepRuns(keepMs: number): Promise<void> {
    const cutoff = isoTime(-keepMs);
    for (;;) {
      const count = await this.runs.removeSomeFinishedBefore(cutoff);
      if (count === 0) break;
      this.log.info('old runs removed', { count });
    }
    await this.sightings.thinOut(cutoff);
  }

  private async sweepLogs(keepMs: number): Promise<void> {
    const logs = await this.logs.heads();
    const schedules = await this.schedules.all();
    for (const { id, live, createdAt } of logs) {
      const followers = schedules.filter(({ replay }) => followedLog(replay, logs)?.id === id);
      const cutoff = isoTime(-Math.max(keepMs, ...followers.map(({ window }) => (window ? durationMs(window) : 0))));
      if (!live && (createdAt >= cutoff || followers.length > 0)) continue;
      if ((await this.runs.countUnfinished({ logId: id })) > 0) continue;
      try {
        // A live log stays, because a sender is configured with its id.
        await (live ? this.writer.trim(id, cutoff) : this.writer.remove(id));
        if (!live) this.log.info('old log removed', { logId: id });
      } catch (error) {
        this.log.warn('retention skipped a log', { logId: id, error });
      }
    }
  }
}
