import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { InputError, LimitError, limits } from '#limits';
import type { ReconcilerModule } from '#replay';
import { Poller } from '../background/poller.js';
import { countSetting } from '../background/settings.js';
import { ServerConfig } from '../config.js';
import { isDiskFull } from '../database/errors.js';
import { Resolution } from '../divergences/resolution.js';
import { isPassing, Problem } from '../http/problem.js';
import { ServiceLog } from '../logger.js';
import { LogsService } from '../logs/logs.service.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import type { RunProgress } from '../views.js';
import { TrialDispatcher } from '../workers/trial-dispatcher.js';
import { coordinate } from './coordination/coordinate.js';
import { type ClaimedRun, RunQueue } from './run-queue.js';
import { RunResults } from './run-results.js';
import { RunSignals } from './run-signals.js';

const POLL_MS = 500;
const DEFAULT_CONCURRENCY = 2;

interface Attempt {
  run: ClaimedRun;
  abort: AbortController;
  done: Promise<void>;
  storedProgress?: RunProgress;
}

function explain(error: unknown): string {
  if (error instanceof InputError || error instanceof Problem) return error.message;
  if (isDiskFull(error)) return 'The disk is full, so the result was not stored. Free some space, then run it again.';
  return `Something went wrong inside Relist: ${error instanceof Error ? error.message : String(error)}`;
}

/** Takes runs from the queue and sees them through. The trials themselves run in child processes or in workers. */
@Injectable()
export class RunExecutor implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly attempts = new Map<string, Attempt>();
  private readonly concurrency: number;
  private readonly threads?: number;
  private readonly taker: Poller;
  private readonly renewer: Poller;

  constructor(
    config: ServerConfig,
    private readonly queue: RunQueue,
    private readonly results: RunResults,
    private readonly signals: RunSignals,
    private readonly logs: LogsService,
    private readonly reconcilers: ReconcilersService,
    private readonly resolution: Resolution,
    private readonly dispatcher: TrialDispatcher,
    private readonly log: ServiceLog,
  ) {
    this.concurrency = countSetting(config, 'RELIST_CONCURRENT_REPLAYS') ?? DEFAULT_CONCURRENCY;
    this.threads = countSetting(config, 'RELIST_THREADS');
    this.taker = new Poller('taking runs', POLL_MS, log, () => this.takeRuns());
    this.renewer = new Poller('renewing leases', Math.min(1000, queue.leaseMs / 4), log, () => this.renewLeases());
  }

  onApplicationBootstrap(): void {
    this.signals.on('queued', () => this.taker.wake());
    this.taker.start();
    this.renewer.start();
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all([this.taker.stop(), this.renewer.stop()]);
    const attempts = [...this.attempts.values()];
    for (const { abort } of attempts) abort.abort();
    // If a release fails, the lease ends by itself.
    await Promise.allSettled(attempts.flatMap(({ run, done }) => [this.queue.release(run), done]));
    await this.dispatcher.close();
  }

  private async takeRuns(): Promise<void> {
    await this.queue.recover((claim) => this.attempts.has(claim));
    while (this.attempts.size < this.concurrency) {
      const run = await this.queue.claimNext();
      if (!run) return;
      this.start(run);
    }
  }

  private async renewLeases(): Promise<void> {
    for (const attempt of this.attempts.values()) {
      const { run, abort, storedProgress } = attempt;
      const progress = this.signals.progress.get(run.id);
      const isOurs = await this.queue.renew(run, progress === storedProgress ? undefined : progress);
      attempt.storedProgress = progress;
      if (!isOurs) abort.abort();
      else if (Date.now() - Date.parse(run.startedAt!) > limits.replayMs()) await this.timeOut(attempt);
    }
  }

  private async timeOut({ run, abort }: Attempt): Promise<void> {
    const advice = 'Raise the limit, or ask for fewer trials or a narrower replay.';
    await this.fail(
      run,
      new LimitError(`It was stopped after ${limits.replayMs() / 1000} s (RELIST_MAX_REPLAY_MS). ${advice}`),
    );
    abort.abort();
  }

  private start(run: ClaimedRun): void {
    const abort = new AbortController();
    const stop = (): void => abort.abort();
    this.signals.once(`finished ${run.id}`, stop);
    this.log.info('run started', { runId: run.id, reconcilers: run.reconcilers, logId: run.logId });
    const done = this.execute(run, abort.signal)
      .catch((error: unknown) => (abort.signal.aborted ? undefined : this.fail(run, error)))
      // Its lease will end, and then it runs again.
      .catch((error: unknown) => this.log.error('run was left unfinished', { runId: run.id, error }))
      .finally(() => {
        this.signals.off(`finished ${run.id}`, stop);
        this.signals.progress.delete(run.id);
        this.attempts.delete(run.claim);
        abort.abort();
        this.taker.wake();
      });
    this.attempts.set(run.claim, { run, abort, done });
  }

  private async execute(run: ClaimedRun, signal: AbortSignal): Promise<void> {
    const modules: ReconcilerModule[] = [];
    for (const reference of run.reconcilers) modules.push(await this.reconcilers.load(reference));
    const source = await this.logs.historySource(run.logId!, run.logRevision!);
    signal.throwIfAborted();
    const task = { type: run.type, modules, options: run.options, threads: this.threads };
    const onProgress = (progress: RunProgress): void => {
      if (!signal.aborted) this.signals.progress.set(run.id, progress);
    };
    const result = await coordinate(task, source, {
      signal,
      onProgress,
      distribute: this.dispatcher.distributor(signal),
    });
    if ('versions' in result) return this.results.storeComparison(run, result);
    await this.results.storeReplay(run, result, await this.resolution.passed(run, modules[0]!, result, signal));
  }

  private async fail(run: ClaimedRun, error: unknown): Promise<void> {
    if (isPassing(error)) throw error;
    if (!(error instanceof InputError || error instanceof Problem))
      this.log.error('run broke', { runId: run.id, error });
    await this.results.fail(run, explain(error));
  }
}
