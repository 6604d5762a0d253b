import { randomInt } from 'node:crypto';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { type EntityManager, In } from 'typeorm';
import { InputError, limits } from '#limits';
import { isoTime } from '../background/time.js';
import { ServerConfig } from '../config.js';
import { Database } from '../database/database.js';
import { newId } from '../database/ids.js';
import { type Page, pageOf } from '../http/paging.js';
import { notFound, Problem } from '../http/problem.js';
import { LogRepository } from '../logs/store/log.repository.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import type { RunOptions } from '../views.js';
import type { RunFilter } from './run-schemas.js';
import { RunSignals } from './run-signals.js';
import { withoutDivergences } from './run-views.js';
import { Run, type RunType, UNFINISHED } from './run.entity.js';

const POLL_MS = 250;

export interface LogPrefix {
  id: string;
  name: string;
  revision: number;
}

/** The seed is chosen here, so that a run that starts again gives the same report. */
export function newRun(type: RunType, log: LogPrefix | undefined, reconcilers: string[], options: RunOptions): Run {
  return {
    id: newId(),
    type,
    status: 'queued',
    logId: log?.id ?? null,
    logName: log?.name ?? null,
    logRevision: log?.revision ?? null,
    reconcilers,
    options: { ...options, seed: options.seed ?? randomInt(2 ** 31) },
    scheduleId: null,
    progress: null,
    summary: null,
    error: null,
    claim: null,
    claimedUntil: null,
    interruptions: 0,
    createdAt: isoTime(),
    startedAt: null,
    finishedAt: null,
  };
}

/** What requests do to runs. `RunExecutor` runs them. */
@Injectable()
export class RunsService implements OnModuleDestroy {
  private closed = false;

  constructor(
    private readonly config: ServerConfig,
    private readonly database: Database,
    private readonly logs: LogRepository,
    private readonly reconcilers: ReconcilersService,
    private readonly signals: RunSignals,
  ) {}

  onModuleDestroy(): void {
    this.closed = true;
  }

  async submit(type: RunType, logId: string, references: string[], options: RunOptions): Promise<Run> {
    this.checkOptions(options);
    const pinned: string[] = [];
    for (const [index, reference] of references.entries())
      pinned.push(await this.reconcilers.pin(reference, type === 'replay' ? 'reconciler' : `reconcilers.${index}`));
    const run = newRun(type, await this.logs.head(await this.logs.idOf(logId)), pinned, options);
    await this.database.write(async (manager) => {
      const refusal = await this.queueRefusal(manager);
      if (refusal) throw new Problem(429, refusal);
      await manager.insert(Run, run);
    });
    this.signals.queued();
    return run;
  }

  checkOptions({ allowNetwork, from, to }: RunOptions): void {
    if (from && to && Date.parse(from) > Date.parse(to)) throw new InputError('from: must not be later than "to".');
    if (allowNetwork && this.config.variable('RELIST_ALLOW_NETWORK') !== 'true')
      throw new InputError('allowNetwork: this server was not started with RELIST_ALLOW_NETWORK=true.');
  }

  async queueRefusal(manager: EntityManager): Promise<string | undefined> {
    const limit = limits.queuedReplays();
    if ((await manager.countBy(Run, { status: 'queued' })) < limit) return undefined;
    return `The queue is at its limit of ${limit} replays. Try again later, or raise RELIST_MAX_QUEUED_REPLAYS.`;
  }

  /** With its report. Waits up to `waitSeconds` for it to finish. */
  async get(type: RunType, id: string, waitSeconds = 0): Promise<Run> {
    const deadlineMs = Date.now() + waitSeconds * 1000;
    for (;;) {
      const rows = this.database.read.createQueryBuilder(Run, 'run').addSelect('run.report');
      const run = await rows.where({ type, id }).getOne();
      if (!run) throw notFound(type, id);
      const leftMs = deadlineMs - Date.now();
      if (!UNFINISHED.includes(run.status) || leftMs <= 0) return this.withProgress(run);
      await this.signals.untilFinished(id, Math.min(leftMs, POLL_MS));
      if (this.closed) return run;
    }
  }

  async list(type: RunType, { limit, cursor, ...filter }: RunFilter): Promise<Page<Run>> {
    const given = Object.fromEntries(Object.entries(filter).filter(([, value]) => value !== undefined));
    const rows = this.database.read.createQueryBuilder(Run, 'run').where({ ...given, type });
    const { items, next } = await pageOf(rows, { limit, cursor });
    const brief = (run: Run): Run => ({ ...run, progress: withoutDivergences(this.withProgress(run).progress) });
    return { items: items.map(brief), next };
  }

  /** A run that has already finished is left as it is. */
  async cancel(type: RunType, id: string): Promise<Run> {
    const cancelled = { status: 'cancelled' as const, claim: null, claimedUntil: null, finishedAt: isoTime() };
    // Another server's run keeps the progress that was last stored.
    const progress: object | undefined = this.signals.progress.get(id);
    const { affected } = await this.database.write((manager) =>
      manager.update(Run, { type, id, status: In(UNFINISHED) }, { ...cancelled, progress }),
    );
    if (affected) this.signals.finished(id);
    return this.get(type, id);
  }

  async remove(type: RunType, id: string): Promise<void> {
    const { affected } = await this.database.write((manager) => manager.delete(Run, { type, id }));
    if (!affected) throw notFound(type, id);
    this.signals.finished(id);
  }

  private withProgress(run: Run): Run {
    return run.status === 'running' ? { ...run, progress: this.signals.progress.get(run.id) ?? run.progress } : run;
  }
}
