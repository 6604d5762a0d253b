import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { InputError } from '#limits';
import { Poller } from '../background/poller.js';
import { durationMs, isoTime } from '../background/time.js';
import { ServerConfig } from '../config.js';
import { Database, type Transaction } from '../database/database.js';
import { isPassing, notFound, Problem } from '../http/problem.js';
import { ServiceLog } from '../logger.js';
import { LogsService } from '../logs/logs.service.js';
import { LogRepository } from '../logs/store/log.repository.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import { checkOptions } from '../runs/run-options.js';
import { RunResults } from '../runs/run-results.js';
import { RunSignals } from '../runs/run-signals.js';
import type { Run } from '../runs/run.entity.js';
import { RunRepository } from '../runs/run.repository.js';
import { newRun, RunsService } from '../runs/runs.service.js';
import { nextRunAt } from './cron.js';
import { feedFault } from './feed.js';
import { followedLog, whyNoLog } from './followed-log.js';
import { newRecordsIn } from './new-records.js';
import type { Schedule } from './schedule.entity.js';
import { ScheduleRepository } from './schedule.repository.js';

const POLL_MS = 250;

/**
 * Turns due schedules into runs. A schedule stays due through downtime or while its last run goes on, and then fires
 * once, however many times it missed.
 */
@Injectable()
export class Scheduler implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly poller: Poller;

  constructor(
    private readonly config: ServerConfig,
    private readonly database: Database,
    private readonly schedules: ScheduleRepository,
    private readonly logs: LogsService,
    private readonly storedLogs: LogRepository,
    private readonly reconcilers: ReconcilersService,
    private readonly runs: RunsService,
    private readonly storedRuns: RunRepository,
    private readonly results: RunResults,
    private readonly signals: RunSignals,
    log: ServiceLog,
  ) {
    this.poller = new Poller('firing schedules', POLL_MS, log, () => this.fireDue());
  }

  onApplicationBootstrap(): void {
    this.poller.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.poller.stop();
  }

  /** Also while paused. The next regular run stays where it is. */
  async runNow(id: string): Promise<Run> {
    const schedule = await this.schedules.find(id);
    if (!schedule) throw notFound('schedule', id);
    const run = await this.prepare(schedule).catch(async (error: unknown) => {
      if (!isPassing(error)) throw error;
      await this.database.write((transaction) => this.schedules.update(transaction, { id }, { nextRunAt: isoTime() }));
      throw new Problem(503, 'The server is stopping or busy. The schedule is now due, and runs as soon as it can.');
    });
    await this.database.write(async (transaction) => {
      const isStored = await this.schedules.update(transaction, { id }, { lastRunAt: run.createdAt });
      if (!isStored) throw notFound('schedule', id);
      if (await this.isBusy(id, transaction))
        throw new Problem(409, 'A run of this schedule has not finished. Wait for it, or cancel it.');
      const refusal = await this.runs.queueRefusal(transaction);
      if (refusal) throw new Problem(429, refusal);
      await this.store(transaction, run);
    });
    this.announce(run);
    return run;
  }

  private async fireDue(): Promise<void> {
    const errors: unknown[] = [];
    // One schedule's trouble must not hold up the others.
    for (const { id } of await this.schedules.due()) await this.fire(id).catch((error: unknown) => errors.push(error));
    if (errors.length > 0) throw errors[0];
  }

  private async fire(id: string): Promise<void> {
    if ((await this.isBusy(id)) || (await this.runs.queueRefusal())) return;
    // Read now that its last run is over, since that moves `checked` on.
    const schedule = await this.schedules.find(id);
    const dueAt = schedule?.nextRunAt;
    if (!dueAt || dueAt > isoTime()) return;
    const run = await this.prepare(schedule);
    const fired = await this.database.write(async (transaction) => {
      const next = schedule.paused ? null : nextRunAt(schedule, new Date(run.createdAt));
      const moved = { nextRunAt: next, lastRunAt: run.createdAt };
      const isOurs = await this.schedules.update(transaction, { id, nextRunAt: dueAt }, moved);
      if (!isOurs || (await this.isBusy(id, transaction))) return false;
      await this.store(transaction, run);
      return true;
    });
    if (fired) this.announce(run);
  }

  /** A run to queue, or one that has failed already because there is nothing sound to replay. */
  private async prepare(schedule: Schedule): Promise<Run> {
    const { logId, logName, reconciler, ...options } = schedule.replay;
    const log = followedLog({ logId, logName }, await this.storedLogs.heads());
    const references = reconciler === undefined ? [] : [reconciler];
    if (schedule.window) options.from = isoTime(-durationMs(schedule.window));
    if (reconciler === undefined && log?.live) options.newRecords = newRecordsIn(log, options, schedule.checked);
    const run = { ...newRun('replay', log, references, options), scheduleId: schedule.id };
    try {
      if (!log) throw new InputError(whyNoLog(schedule.replay));
      const fault = feedFault(await this.logs.get(log.id), schedule, Date.parse(run.createdAt));
      if (fault) throw new InputError(fault);
      checkOptions(options, reconciler === undefined, this.config);
      return reconciler === undefined ? run : { ...run, reconcilers: [await this.reconcilers.pin(reconciler)] };
    } catch (error) {
      if (isPassing(error) || !(error instanceof InputError || error instanceof Problem)) throw error;
      return { ...run, status: 'failed', error: error.message, finishedAt: run.createdAt };
    }
  }

  private async isBusy(scheduleId: string, transaction?: Transaction): Promise<boolean> {
    return (await this.storedRuns.countUnfinished({ scheduleId }, transaction)) > 0;
  }

  private async store(transaction: Transaction, run: Run): Promise<void> {
    await this.storedRuns.insert(transaction, run);
    if (run.error !== null) await this.results.noteFailure(transaction, run, run.error);
  }

  private announce(run: Run): void {
    if (run.status === 'queued') this.signals.queued();
    else this.results.announce(run, run);
  }
}
