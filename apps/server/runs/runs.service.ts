import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { limits } from '#limits';
import type { Comparison, Report } from '#replay';
import { isoTime } from '../background/time.js';
import { ServerConfig } from '../config.js';
import { Database, type Transaction } from '../database/database.js';
import { newId } from '../database/ids.js';
import { notFound, Problem } from '../http/problem.js';
import { LogRepository } from '../logs/store/log.repository.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import type { RunOptions } from '../views.js';
import { checkOptions, storedOptions } from './run-options.js';
import { RunSignals } from './run-signals.js';
import { reportOf, type Run, type RunType, UNFINISHED } from './run.entity.js';
import { RunRepository } from './run.repository.js';

const POLL_MS = 250;

export interface LogPrefix {
  id: string;
  name: string;
  revision: number;
}

export function newRun(type: RunType, log: LogPrefix | undefined, reconcilers: string[], options: RunOptions): Run {
  return {
    id: newId(),
    type,
    status: 'queued',
    logId: log?.id ?? null,
    logName: log?.name ?? null,
    logRevision: log?.revision ?? null,
    reconcilers,
    options: storedOptions(options, reconcilers.length === 0),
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
    private readonly runs: RunRepository,
    private readonly logs: LogRepository,
    private readonly reconcilers: ReconcilersService,
    private readonly signals: RunSignals,
  ) {}

  onModuleDestroy(): void {
    this.closed = true;
  }

  /** A replay with no `references` is a check. */
  async submit(type: RunType, logId: string, references: string[], options: RunOptions): Promise<Run> {
    checkOptions(options, references.length === 0, this.config);
    const pinned: string[] = [];
    for (const [index, reference] of references.entries())
      pinned.push(await this.reconcilers.pin(reference, type === 'replay' ? 'reconciler' : `reconcilers.${index}`));
    return this.enqueue(newRun(type, await this.logs.head(await this.logs.idOf(logId)), pinned, options));
  }

  /** On the whole log, as it is now. */
  async rerun(type: RunType, id: string): Promise<Run> {
    const { logId, reconcilers, options } = await this.get(type, id);
    if (logId === null) throw new Problem(409, `This ${type} found no log. Run its schedule instead.`);
    return this.submit(type, logId, reconcilers, { ...options, newRecords: undefined });
  }

  async enqueue(run: Run): Promise<Run> {
    await this.database.write(async (transaction) => {
      const refusal = await this.queueRefusal(transaction);
      if (refusal) throw new Problem(429, refusal);
      await this.runs.insert(transaction, run);
    });
    this.signals.queued();
    return run;
  }

  async queueRefusal(transaction?: Transaction): Promise<string | undefined> {
    const limit = limits.queuedReplays();
    if ((await this.runs.count({ status: 'queued' }, transaction)) < limit) return undefined;
    return `The queue is at its limit of ${limit} replays. Try again later, or raise RELIST_MAX_QUEUED_REPLAYS.`;
  }

  /** With its report. Waits up to `waitSeconds` for it to finish. */
  async get(type: RunType, id: string, waitSeconds = 0): Promise<Run> {
    const deadlineMs = Date.now() + waitSeconds * 1000;
    for (;;) {
      const run = await this.runs.whole(id);
      if (run?.type !== type) throw notFound(type, id);
      const leftMs = deadlineMs - Date.now();
      if (!UNFINISHED.includes(run.status) || leftMs <= 0) return run;
      await this.signals.untilFinished(id, Math.min(leftMs, POLL_MS));
      if (this.closed) return run;
    }
  }

  async report<T extends Report | Comparison>(type: RunType, id: string): Promise<T> {
    const run = await this.get(type, id);
    const report = reportOf<T>(run);
    if (!report) throw new Problem(409, `The ${type} has no report, as its status is ${run.status}.`);
    return report;
  }

  /** A run that has already finished is left as it is. */
  async cancel(type: RunType, id: string): Promise<Run> {
    // Another server's run keeps the progress that was last stored.
    if (await this.runs.cancel(type, id, this.signals.progress.get(id))) this.signals.finished(id);
    return this.get(type, id);
  }

  async remove(type: RunType, id: string): Promise<void> {
    if (!(await this.runs.remove(type, id))) throw notFound(type, id);
    this.signals.finished(id);
  }
}
