import { Injectable } from '@nestjs/common';
import { isoTime } from '../background/time.js';
import { ServerConfig } from '../config.js';
import { Database } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { Page, PageQuery } from '../http/paging.js';
import { badField, notFound } from '../http/problem.js';
import { type LogHead, LogRepository } from '../logs/store/log.repository.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import { checkOptions } from '../runs/run-options.js';
import { RunViews } from '../runs/run-views.js';
import type { ScheduledReplay, ScheduleView } from '../views.js';
import { checkTiming, nextRunAt } from './cron.js';
import { followedLog, whyNoLog } from './followed-log.js';
import type { SchedulePatch, ScheduleRequest } from './schedule-schemas.js';
import type { Schedule } from './schedule.entity.js';
import { ScheduleRepository } from './schedule.repository.js';

function check(schedule: Schedule): void {
  checkTiming(schedule);
  if (schedule.window && (schedule.replay.from || schedule.replay.to))
    throw badField('window', 'give either a window, or replay.from and replay.to.');
}

@Injectable()
export class SchedulesService {
  constructor(
    private readonly config: ServerConfig,
    private readonly database: Database,
    private readonly schedules: ScheduleRepository,
    private readonly logs: LogRepository,
    private readonly reconcilers: ReconcilersService,
    private readonly runs: RunViews,
  ) {}

  async create(request: ScheduleRequest): Promise<ScheduleView> {
    const defaults = { timezone: 'UTC', paused: false, window: null, maxSilence: null };
    const history = { failing: false, nextRunAt: null, lastRunAt: null, lastSuccessAt: null, checked: null };
    const schedule: Schedule = { id: newId(), ...defaults, ...request, ...history, createdAt: isoTime() };
    check(schedule);
    await this.checkReplay(schedule.replay);
    if (!schedule.paused) schedule.nextRunAt = nextRunAt(schedule);
    await this.schedules.insert(schedule);
    return this.view(schedule, await this.logs.heads());
  }

  async list(query: PageQuery): Promise<Page<ScheduleView>> {
    const { items, next } = await this.schedules.page(query);
    const logs = await this.logs.heads();
    return { items: await Promise.all(items.map((schedule) => this.view(schedule, logs))), next };
  }

  async get(id: string): Promise<ScheduleView> {
    const schedule = await this.schedules.find(id);
    if (!schedule) throw notFound('schedule', id);
    return this.view(schedule, await this.logs.heads());
  }

  async patch(id: string, patch: SchedulePatch): Promise<ScheduleView> {
    if (patch.replay) await this.checkReplay(patch.replay, (await this.schedules.find(id))?.replay);
    await this.database.write(async (transaction) => {
      const earlier = await this.schedules.find(id, transaction);
      if (!earlier) throw notFound('schedule', id);
      const schedule = { ...earlier, ...patch };
      check(schedule);
      const changes: Partial<Schedule> = { ...patch };
      if ((['cron', 'timezone', 'paused'] as const).some((field) => schedule[field] !== earlier[field]))
        changes.nextRunAt = schedule.paused ? null : nextRunAt(schedule);
      if (Object.keys(changes).length > 0) await this.schedules.update(transaction, { id }, changes);
    });
    return this.get(id);
  }

  /** Its runs stay. */
  async remove(id: string): Promise<void> {
    if (!(await this.schedules.remove(id))) throw notFound('schedule', id);
  }

  /** A name may match nothing yet, and a reconciler without a version follows its last. An edit may keep what has gone. */
  private async checkReplay(replay: ScheduledReplay, earlier?: ScheduledReplay): Promise<void> {
    const { reconciler, logId } = replay;
    checkOptions(replay, reconciler === undefined, this.config, 'replay.');
    if (reconciler !== undefined && reconciler !== earlier?.reconciler)
      await this.reconcilers.pin(reconciler, 'replay.reconciler');
    if (logId !== undefined && logId !== earlier?.logId) await this.logs.head(await this.logs.idOf(logId));
  }

  private async view(schedule: Schedule, logs: LogHead[]): Promise<ScheduleView> {
    const { id, name, cron, timezone, paused, window, maxSilence, replay, nextRunAt, createdAt } = schedule;
    const [lastRun = null] = (await this.runs.page('replay', { scheduleId: id, limit: 1 })).items;
    const followed = followedLog(replay, logs);
    const log = followed ? { id: followed.id, name: followed.name, live: followed.live } : null;
    const warnings: ScheduleView['warnings'] = [];
    if (!log) warnings.push({ field: replay.logId ? 'replay.logId' : 'replay.logName', message: whyNoLog(replay) });
    const fault = replay.reconciler && (await this.reconcilers.faultOf(replay.reconciler));
    if (fault) warnings.push({ field: 'replay.reconciler', message: fault });
    const settings = { name, cron, timezone, paused, window, maxSilence, replay };
    return { id, ...settings, log, warnings, nextRunAt, lastRun, createdAt };
  }
}
