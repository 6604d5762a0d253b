import { Injectable } from '@nestjs/common';
import { InputError } from '#limits';
import { isoTime } from '../background/time.js';
import { Database } from '../database/database.js';
import { newId } from '../database/ids.js';
import { type Page, pageOf, type PageQuery } from '../http/paging.js';
import { notFound } from '../http/problem.js';
import { LogRepository } from '../logs/store/log.repository.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import { replayView } from '../runs/run-views.js';
import { RunsService } from '../runs/runs.service.js';
import type { ScheduledReplay, ScheduleView } from '../views.js';
import { checkTiming, nextRunAt } from './cron.js';
import type { SchedulePatch, ScheduleRequest } from './schedule-schemas.js';
import { Schedule } from './schedule.entity.js';

function check(schedule: Schedule): void {
  checkTiming(schedule);
  if (schedule.window && (schedule.replay.from || schedule.replay.to))
    throw new InputError('window: give either a window, or replay.from and replay.to.');
}

@Injectable()
export class SchedulesService {
  constructor(
    private readonly database: Database,
    private readonly logs: LogRepository,
    private readonly reconcilers: ReconcilersService,
    private readonly runs: RunsService,
  ) {}

  async create(request: ScheduleRequest): Promise<ScheduleView> {
    const defaults = { timezone: 'UTC', paused: false, window: null, maxSilence: null };
    const history = { failing: false, nextRunAt: null, lastRunAt: null, lastSuccessAt: null, createdAt: isoTime() };
    const schedule: Schedule = { id: newId(), ...defaults, ...request, ...history };
    check(schedule);
    await this.checkReplay(schedule.replay);
    if (!schedule.paused) schedule.nextRunAt = nextRunAt(schedule);
    await this.database.write((manager) => manager.insert(Schedule, schedule));
    return this.view(schedule);
  }

  async list(query: PageQuery): Promise<Page<ScheduleView>> {
    const { items, next } = await pageOf(this.database.read.createQueryBuilder(Schedule, 'schedule'), query);
    return { items: await Promise.all(items.map((schedule) => this.view(schedule))), next };
  }

  async get(id: string): Promise<ScheduleView> {
    const schedule = await this.database.read.findOneBy(Schedule, { id });
    if (!schedule) throw notFound('schedule', id);
    return this.view(schedule);
  }

  async patch(id: string, patch: SchedulePatch): Promise<ScheduleView> {
    if (patch.replay) await this.checkReplay(patch.replay);
    await this.database.write(async (manager) => {
      const earlier = await manager.findOneBy(Schedule, { id });
      if (!earlier) throw notFound('schedule', id);
      const schedule = { ...earlier, ...patch };
      check(schedule);
      const changes: Partial<Schedule> = { ...patch };
      if ((['cron', 'timezone', 'paused'] as const).some((field) => schedule[field] !== earlier[field]))
        changes.nextRunAt = schedule.paused ? null : nextRunAt(schedule);
      if (Object.keys(changes).length > 0) await manager.update(Schedule, { id }, changes);
    });
    return this.get(id);
  }

  /** Its runs stay. */
  async remove(id: string): Promise<void> {
    const { affected } = await this.database.write((manager) => manager.delete(Schedule, { id }));
    if (!affected) throw notFound('schedule', id);
  }

  /** A name pattern may match nothing yet, and a reconciler without a version follows the module's last. */
  private async checkReplay(replay: ScheduledReplay): Promise<void> {
    this.runs.checkOptions(replay);
    await this.reconcilers.pin(replay.reconciler!, 'replay.reconciler');
    if (replay.logId !== undefined) await this.logs.head(replay.logId);
  }

  private async view(schedule: Schedule): Promise<ScheduleView> {
    const { id, name, cron, timezone, paused, window, maxSilence, replay, nextRunAt, createdAt } = schedule;
    const [last] = (await this.runs.list('replay', { scheduleId: id, limit: 1 })).items;
    const lastRun = last ? replayView(last) : null;
    return { id, name, cron, timezone, paused, window, maxSilence, replay, nextRunAt, lastRun, createdAt };
  }
}
