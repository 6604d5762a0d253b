import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { InputError, LimitError, limits } from '#limits';
import { Poller } from '../background/poller.js';
import { countSetting, leaseMs } from '../background/settings.js';
import { isoTime } from '../background/time.js';
import { ServerConfig } from '../config.js';
import { isDiskFull } from '../database/errors.js';
import { isPassing, Problem } from '../http/problem.js';
import { ServiceLog } from '../logger.js';
import type { RunProgress } from '../views.js';
import { TrialDispatcher } from '../workers/trial-dispatcher.js';
import { isHolderDead } from './claim.js';
import { RunResults } from './run-results.js';
import { RunSignals } from './run-signals.js';
import { RunWork } from './run-work.js';
import { type ClaimedRun, RunRepository } from './run.repository.js';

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

/** Takes runs from the queue and holds their leases while `RunWork` does them. */
@Injectable()
export class RunExecutor implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly attempts = new Map<string, Attempt>();
  private readonly concurrency: number;
  private readonly leaseMs: number;
  private readonly taker: Poller;
  private readonly renewer: Poller;

  constructor(
    config: ServerConfig,
    private readonly runs: RunRepository,
    private readonly work: RunWork,
    private readonly results: RunResults,
    private readonly signals: RunSignals,
    private readonly dispatcher: TrialDispatcher,
    private readonly log: ServiceLog,
  ) {
    this.concurrency = countSetting(config, 'RELIST_CONCURRENT_REPLAYS') ?? DEFAULT_CONCURRENCY;
    this.leaseMs = leaseMs(config);
    this.taker = new Poller('taking runs', POLL_MS, log, () => this.takeRuns());
    this.renewer = new Poller('renewing leases', Math.min(1000, this.leaseMs / 4), log, () => this.renewLeases());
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
    await Promise.allSettled(attempts.flatMap(({ run, done }) => [this.runs.requeue(run), done]));
    await this.dispatcher.close();
  }

  private async takeRuns(): Promise<void> {
    await this.recover();
    while (this.attempts.size < this.concurrency) {
      const run = await this.runs.claimNext(this.leaseMs);
      if (!run) return;
      this.start(run);
    }
  }

  /** Queues again the runs whose server is gone. */
  private async recover(): Promise<void> {
    for (const run of await this.runs.running()) {
      if (this.attempts.has(run.claim) || (run.claimedUntil! > isoTime() && !isHolderDead(run.claim))) continue;
      const interruptions = run.interruptions + 1;
      this.log.warn('run was interrupted', { runId: run.id, interruptions });
      if (interruptions >= limits.replayInterruptions()) {
        const advice = "Look in the service's log for the cause, such as too little memory.";
        await this.results.fail(run, `The service stopped ${interruptions} times while running this. ${advice}`);
      } else await this.runs.requeue({ ...run, interruptions });
    }
  }

  private async renewLeases(): Promise<void> {
    for (const attempt of this.attempts.values()) {
      const { run, abort, storedProgress } = attempt;
      const progress = this.signals.progress.get(run.id);
      const isOurs = await this.runs.renew(run, this.leaseMs, progress === storedProgress ? undefined : progress);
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
    const onProgress = (progress: RunProgress): void => {
      if (!abort.signal.aborted) this.signals.progress.set(run.id, progress);
    };
    const done = this.work
      .perform(run, abort.signal, onProgress)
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

  private async fail(run: ClaimedRun, error: unknown): Promise<void> {
    if (isPassing(error)) throw error;
    if (!(error instanceof InputError || error instanceof Problem))
      this.log.error('run broke', { runId: run.id, error });
    await this.results.fail(run, explain(error));
  }
}
