import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { type EntityManager, In, LessThanOrEqual } from 'typeorm';
import { InputError } from '#limits';
import { Poller } from '../background/poller.js';
import { durationMs, isoTime } from '../background/time.js';
import { Database } from '../database/database.js';
import { isPassing, notFound, Problem } from '../http/problem.js';
import { ServiceLog } from '../logger.js';
import { LogsService } from '../logs/logs.service.js';
import { LogRepository } from '../logs/store/log.repository.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import { RunResults } from '../runs/run-results.js';
import { RunSignals } from '../runs/run-signals.js';
import { Run, UNFINISHED } from '../runs/run.entity.js';
import { newRun, RunsService } from '../runs/runs.service.js';
import { nextRunAt } from './cron.js';
import { feedFault } from './feed.js';
import { followedLog } from './followed-log.js';
import { Schedule } from './schedule.entity.js';

const POLL_MS = 250;

function isBusy(manager: EntityManager, scheduleId: string): Promise<boolean> {
  return manager.existsBy(Run, { scheduleId, status: In(UNFINISHED) });
}

/**
 * Turns due schedules into runs. A schedule stays due through downtime or while its last run goes on, and then fires
 * once, however many times it missed.
 */
@Injectable()
export class Scheduler implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly poller: Poller;

  constructor(
    private readonly database: Database,
    private readonly logs: LogsService,
    private readonly storedLogs: LogRepository,
    private readonly reconcilers: ReconcilersService,
    private readonly runs: RunsService,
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
    const schedule = await this.database.read.findOneBy(Schedule, { id });
    if (!schedule) throw notFound('schedule', id);
    const run = await this.prepare(schedule).catch(async (error: unknown) => {
      if (!isPassing(error)) throw error;
      await this.database.write((manager) => manager.update(Schedule, { id }, { nextRunAt: isoTime() }));
      throw new Problem(503, 'The server is stopping or busy. The schedule is now due, and runs as soon as it can.');
    });
    await this.database.write(async (manager) => {
      // The update also makes other servers wait for this transaction.
      const { affected } = await manager.update(Schedule, { id }, { lastRunAt: run.createdAt });
      if (!affected) throw notFound('schedule', id);
      if (await isBusy(manager, id))
        throw new Problem(409, 'A run of this schedule has not finished. Wait for it, or cancel it.');
      const refusal = await this.runs.queueRefusal(manager);
      if (refusal) throw new Problem(429, refusal);
      await this.store(manager, run);
    });
    this.announce(run);
    return run;
  }

  private async fireDue(): Promise<void> {
    const due = await this.database.read.findBy(Schedule, { nextRunAt: LessThanOrEqual(isoTime()) });
    const errors: unknown[] = [];
    // One schedule's trouble must not hold up the others.
    for (const schedule of due) await this.fire(schedule).catch((error: unknown) => errors.push(error));
    if (errors.length > 0) throw errors[0];
  }

  private async fire(schedule: Schedule): Promise<void> {
    const { id } = schedule;
    if ((await isBusy(this.database.read, id)) || (await this.runs.queueRefusal(this.database.read))) return;
    const run = await this.prepare(schedule);
    const fired = await this.database.write(async (manager) => {
      const next = schedule.paused ? null : nextRunAt(schedule, new Date(run.createdAt));
      const moved = { nextRunAt: next, lastRunAt: run.createdAt };
      const { affected } = await manager.update(Schedule, { id, nextRunAt: schedule.nextRunAt! }, moved);
      if (!affected || (await isBusy(manager, id))) return false;
      await this.store(manager, run);
      return true;
    });
    if (fired) this.announce(run);
  }

  /** A run to queue, or one that has failed already because there is nothing sound to replay. */
  private async prepare(schedule: Schedule): Promise<Run> {
    const { logId, logName, reconciler, ...options } = schedule.replay;
    const log = followedLog(schedule.replay, await this.storedLogs.heads());
    if (schedule.window) options.from = isoTime(-durationMs(schedule.window));
    const run = { ...newRun('replay', log, [reconciler!], options), scheduleId: schedule.id };
    try {
      const missing = logId
        ? `The log ${logId} has been deleted.`
        : `No log's name matches ${JSON.stringify(logName)}.`;
      const fault = log ? feedFault(await this.logs.get(log.id), schedule, Date.parse(run.createdAt)) : missing;
      if (fault) throw new InputError(fault);
      this.runs.checkOptions(options);
      return { ...run, reconcilers: [await this.reconcilers.pin(reconciler!)] };
    } catch (error) {
      if (isPassing(error) || !(error instanceof InputError || error instanceof Problem)) throw error;
      return { ...run, status: 'failed', error: error.message, finishedAt: run.createdAt };
    }
  }

  private async store(manager: EntityManager, run: Run): Promise<void> {
    await manager.insert(Run, run);
    if (run.error !== null) await this.results.noteFailure(manager, run, run.error);
  }

  private announce(run: Run): void {
    if (run.status === 'queued') this.signals.queued();
    else this.results.announce(run, run);
  }
}
