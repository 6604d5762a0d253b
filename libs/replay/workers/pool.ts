import { availableParallelism } from 'node:os';
import type { Answerer } from '#confirm';
import { InputError, limits } from '#limits';
import { ChildDied } from '#processes';
import type { Description } from '../modules/evaluate.js';
import type { RunControl } from '../options.js';
import type { FatalCall } from './heartbeat.js';
import type { Attempt, Failure, HostSettings } from './host-protocol.js';
import { Host } from './host.js';
import { exhaustionOf, postMortem } from './post-mortem.js';
import type { Executor, Outcome, ReplayJob, TaskName, Tasks, TaskValue } from './tasks.js';

const MOST_THREADS = 8;
const MOST_TRIES = 3;

/**
 * Runs modules in the threads of a child process, under limits of time and memory. That isolates faults; it is no sandbox.
 *
 * If the process dies, its tasks go to a new one with half as many threads, in case they did not fit side by side.
 * Down to one thread, each call is journaled, so that the next death can be put down to a call.
 */
export class WorkerPool implements Executor {
  readonly threads: number;
  private settings: HostSettings;
  private host: Host | undefined;
  private running = 0;
  private lastJournaled: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  /** With `askRealCluster`, trials run on a real API server. */
  constructor(
    private readonly control: Pick<RunControl, 'signal' | 'threads'> = {},
    private readonly askRealCluster?: Answerer,
  ) {
    this.threads = control.threads ?? Math.min(availableParallelism(), MOST_THREADS);
    const residentMb = limits.replayMemoryMb();
    this.settings = {
      threads: this.threads,
      callMs: limits.callMs(),
      // V8 collects hard only near a heap's limit, so that must come before the process's.
      heapMb: Math.min(limits.workerMemoryMb(), Math.ceil(0.75 * residentMb)),
      residentMb,
      isJournaled: false,
      usesRealCluster: askRealCluster !== undefined,
    };
    control.signal?.addEventListener('abort', this.cancel);
  }

  static async describe(code: string, digest: string): Promise<Description[]> {
    const pool = new WorkerPool({ threads: 1 });
    try {
      for (let tries = 1; ; tries++) {
        const host = pool.liveHost();
        try {
          const attempt = await host.describe(code, digest);
          if ('value' in attempt) return attempt.value;
          throw new InputError(`while loading, it ${'fatal' in attempt ? attempt.fatal.what : attempt.death}`);
        } catch (error) {
          if (!(error instanceof ChildDied)) throw error;
          const exhaustion = exhaustionOf(error, host.journal, host.settings);
          if (exhaustion || tries === MOST_TRIES)
            throw new InputError(`while loading, it ${exhaustion ?? error.message}`);
          pool.host = undefined;
        }
      }
    } finally {
      await pool.close();
    }
  }

  async run<N extends TaskName>(
    job: ReplayJob,
    name: N,
    ...args: Parameters<Tasks[N]>
  ): Promise<Outcome<TaskValue<N>>> {
    let fatal: FatalCall | undefined;
    let suspect: FatalCall | undefined;
    for (let tries = 1; ; tries++) {
      const attempt = await this.attempt((host) => host.run(job, { name, args, fatal }));
      if ('value' in attempt) return attempt.value as Outcome<TaskValue<N>>;
      if (tries === MOST_TRIES) throw giveUp(attempt);
      if ('fatal' in attempt) fatal = attempt.fatal;
      // Anybody may have killed the process. Only a call that it dies in twice is to blame.
      else if (isSameCall(suspect, attempt.suspect)) fatal = suspect;
      else suspect = attempt.suspect;
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.control.signal?.removeEventListener('abort', this.cancel);
    const { host } = this;
    this.host = undefined;
    await host?.close();
  }

  private readonly cancel = (): void => this.host?.cancel();

  private liveHost(): Host {
    this.control.signal?.throwIfAborted();
    if (this.isClosed) throw new Error('The pool is closed.');
    this.host ??= new Host(this.settings, this.askRealCluster);
    return this.host;
  }

  /** A death that was not journaled explains nothing, and so does not count as a try. */
  private async attempt<T>(start: (host: Host) => Promise<Attempt<T>>): Promise<Attempt<T>> {
    while (!this.settings.isJournaled) {
      const host = this.liveHost();
      this.running++;
      try {
        return await this.unlessCancelled(start(host));
      } catch (error) {
        if (!(error instanceof ChildDied)) throw error;
        if (this.host === host) this.halveThreads();
      } finally {
        this.running--;
      }
    }
    const attempt = this.lastJournaled.then(() => this.journaled(start));
    this.lastJournaled = attempt.catch(() => {});
    return attempt;
  }

  private halveThreads(): void {
    const busy = Math.min(this.settings.threads, this.running);
    const threads = Math.max(1, Math.floor(busy / 2));
    this.settings = { ...this.settings, threads, isJournaled: threads === 1 };
    this.host = undefined;
  }

  private async journaled<T>(start: (host: Host) => Promise<Attempt<T>>): Promise<Attempt<T>> {
    const host = this.liveHost();
    try {
      return await this.unlessCancelled(start(host));
    } catch (error) {
      if (!(error instanceof ChildDied)) throw error;
      this.host = undefined;
      return postMortem(error, host.journal, host.settings);
    }
  }

  /** However a cancelled task ends, it fails with the reason for cancelling. */
  private unlessCancelled<T>(work: Promise<T>): Promise<T> {
    return work.finally(() => this.control.signal?.throwIfAborted());
  }
}

function isSameCall(one: FatalCall | undefined, other: FatalCall | undefined): boolean {
  return one !== undefined && one.run === other?.run && one.call === other.call;
}

function giveUp(last: Failure): InputError {
  return new InputError(
    'fatal' in last
      ? `The module ${last.fatal.what}, each time at another point, so no trial could be finished.`
      : `The process that runs the reconciler died in each of ${MOST_TRIES} tries. The last time, it ${last.death}.`,
  );
}
