import { setTimeout as sleep } from 'node:timers/promises';
import { printable } from '#events';
import type { KubeObject } from '#kube';
import type { ClusterServer, Credentials } from '#kube-http';
import { InputError } from '#limits';
import type { Ending, World } from '#trial';
import { IdleClock, POLL_MS, SLOW_POLL_MS } from './idle-clock.js';
import { findLoop } from './loops.js';
import { scrape, type ScrapedMetrics } from './metrics.js';
import type { Program } from './program.js';
import { launch, type Launch } from './sandbox/launch.js';
import { startFailure } from './start-failure.js';
import type { Traffic } from './traffic.js';

/** Between two looks at an empty queue: enough for an event to get from the socket to a handler. */
const QUEUE_SETTLE_MS = 20;
/** client-go looks every 100 ms at whether its caches have synced. */
const CACHE_SYNC_MS = 150;
const FIRST_START_MS = 1000;
/** How long a program that has connected may sit idle before opening its watches, or serving its metrics. */
const SLOW_START_MS = 3000;
const PATIENCE = 5;
/** A program that keeps doing new things gets this many timeouts. */
const MAX_TIMEOUTS = 20;
const LOOP_CHECK_MS = 1000;
const HOW_TO_CONNECT =
  'It must read KUBECONFIG or be given {kubeconfig} in `command`; set `inCluster: true` if it runs only in a pod.';

/** What every start of one program shares. */
export interface ProgramContext {
  program: Program;
  credentials: Credentials;
  /** What it has used to elect a leader, by object id. */
  locks: Map<string, KubeObject>;
  /** The kinds that it watches on every start, once that has been seen. */
  startupWatches?: string[];
  /** Why its metrics turned out to be of no use. */
  metricsFailure?: string;
}

/** One process, from its start to its end, and the knowledge of when it is idle. */
export class RunningProgram {
  /** Its metrics when it was last idle. */
  queue: ScrapedMetrics | undefined;
  hasBeenIdle = false;
  readonly #clock: IdleClock;
  #failedCallsWhenIdle: number;

  private constructor(
    private readonly context: ProgramContext,
    private readonly world: World,
    private readonly server: ClusterServer,
    private readonly traffic: Traffic,
    readonly launched: Launch,
    private readonly requestsBefore: number,
  ) {
    this.#clock = new IdleClock(launched.process.pid);
    this.#failedCallsWhenIdle = traffic.failedCalls;
  }

  static async start(
    context: ProgramContext,
    world: World,
    server: ClusterServer,
    traffic: Traffic,
  ): Promise<RunningProgram> {
    const { requests } = server.activity();
    const launched = await launch(context.program, server.port, context.credentials);
    return new RunningProgram(context, world, server, traffic, launched, requests);
  }

  /** Its watches have been closed, so it is not idle until it has opened them again. */
  awaitWatches(): void {
    this.hasBeenIdle = false;
  }

  earlyExit(): InputError {
    const advice = 'Check `command`, `env`, `files` and `manifests`.';
    return this.#failure(
      `${this.launched.process.ending} before it was idle`,
      this.#isConnected() ? advice : `${advice} It had not yet called the cluster. ${HOW_TO_CONNECT}`,
    );
  }

  /** An error that ends with what the program last said. */
  #failure(what: string, advice: string): InputError {
    return startFailure(`${this.context.program.title} ${what}. ${advice}`, this.launched.process.output, this.traffic);
  }

  /** A patient wait also outlasts short timers and retries. A finding is reported only if it survives one. */
  async waitUntilIdle(patient: boolean): Promise<Ending> {
    const { traffic, launched } = this;
    const { timeoutMs, quietMs } = this.context.program;
    const { writes, loops } = this.world.seen;
    let firstWrite = writes.length;
    const startMs = performance.now();
    let progressMs = startMs;
    let loopCheckMs = startMs;
    let distinctCalls = 0;
    let news = -1;
    let previous: ScrapedMetrics | undefined;
    traffic.recentCalls.clear();
    this.#clock.reset();
    for (let pauseMs: number; ; await sleep(pauseMs)) {
      this.world.setup.session.monitor?.throwIfCancelled();
      if (launched.process.ending) return 'exited';
      const nowMs = performance.now();
      if (traffic.recentCalls.size > distinctCalls) progressMs = nowMs;
      distinctCalls = traffic.recentCalls.size;
      if (nowMs - loopCheckMs > LOOP_CHECK_MS) {
        loopCheckMs = nowMs;
        const loop = findLoop(writes.slice(firstWrite));
        if (loop) {
          loops.push({ keys: [], writes: [loop] });
          return 'looping';
        }
      }
      this.#clock.sample(this.server.activity());
      // Writes with a pause between them come from a timer, and are no loop.
      if (this.#clock.idleMs >= quietMs) firstWrite = writes.length;
      // A long wait is for something new to happen, so a poll or a heartbeat does not begin it again.
      const latestNews = traffic.news + distinctCalls + Number(this.#isConnected());
      if (latestNews !== news) this.#clock.totalMs = 0;
      news = latestNews;
      const gapMs = this.#neededGapMs(previous);
      const waitMs = Math.max(gapMs, this.#startupWaitMs(), patient ? PATIENCE * quietMs : 0);
      const isIdle = this.#isConnected() && this.#clock.idleMs >= gapMs && this.#clock.totalMs >= waitMs;
      pauseMs = waitMs - this.#clock.totalMs > CACHE_SYNC_MS ? SLOW_POLL_MS : POLL_MS;
      if (isIdle && !this.#usesMetrics()) return this.#becameIdle(undefined);
      if (isIdle) {
        const queue = await this.#scrape();
        this.#clock.sample(this.server.activity());
        const isEmpty = queue && !queue.busy && this.#clock.idleMs > 0;
        if (isEmpty && queue.added === previous?.added) return this.#becameIdle(queue);
        previous = queue;
        if (queue) this.#clock.idleMs = Math.min(this.#clock.idleMs, isEmpty ? gapMs - QUEUE_SETTLE_MS : 0);
      }
      // Neither a slow start on a busy machine nor the wait itself may use up the time allowed.
      if (!this.#isConnected()) progressMs = nowMs;
      const allowedMs = timeoutMs + 2 * Math.max(waitMs, SLOW_START_MS);
      const isOverdue = this.#isConnected()
        ? nowMs - progressMs > allowedMs && this.#clock.idleMs === 0
        : this.#clock.totalMs > timeoutMs;
      if (isOverdue || nowMs - startMs > MAX_TIMEOUTS * allowedMs) throw this.#timeout(previous);
    }
  }

  #isConnected(): boolean {
    return this.server.activity().requests > this.requestsBefore;
  }

  #usesMetrics(): boolean {
    return this.launched.metrics !== undefined && !this.context.metricsFailure;
  }

  #neededGapMs(latest: ScrapedMetrics | undefined): number {
    const { quietMs } = this.context.program;
    const mayRetry =
      this.traffic.failedCalls > this.#failedCallsWhenIdle || (latest?.errors ?? 0) > (this.queue?.errors ?? 0);
    return this.#usesMetrics() && !mayRetry ? QUEUE_SETTLE_MS : quietMs;
  }

  #startupWaitMs(): number {
    if (this.hasBeenIdle) return 0;
    const { quietMs } = this.context.program;
    const missing = this.#missingWatches();
    if (missing?.length === 0) return CACHE_SYNC_MS;
    return Math.max(quietMs, !missing && this.server.activity().watches.length > 0 ? FIRST_START_MS : SLOW_START_MS);
  }

  /** The kinds that its first process watched and this one does not. Undefined for the first. */
  #missingWatches(): string[] | undefined {
    const open = new Set(this.server.activity().watches.map(({ kind }) => kind));
    return this.context.startupWatches?.filter((kind) => !open.has(kind));
  }

  #noteMissingWatches(): void {
    const [kind] = this.#missingWatches() ?? [];
    if (kind)
      this.world.warn(
        `Started again, the program did not watch ${kind} as it had at first. If it was waiting for its predecessor's lock, ` +
          'this report cannot be trusted: switch its leader election off.',
      );
  }

  async #scrape(): Promise<ScrapedMetrics | undefined> {
    const queue = await scrape(this.launched.metrics!);
    if (typeof queue !== 'string') return queue;
    if (this.#clock.totalMs >= SLOW_START_MS) this.context.metricsFailure = queue;
    return undefined;
  }

  #becameIdle(queue: ScrapedMetrics | undefined): Ending {
    if (!this.hasBeenIdle) this.#noteMissingWatches();
    if (this.context.metricsFailure)
      this.world.warn(
        `\`metricsUrl\` ${this.context.metricsFailure}, so quiet was taken for being idle. ` +
          'It must name the port in the flag that switches metrics on, such as --metrics-bind-address=:8443.',
      );
    this.queue = queue;
    this.hasBeenIdle = true;
    this.#failedCallsWhenIdle = this.traffic.failedCalls;
    this.context.startupWatches ??= this.server.activity().watches.map(({ kind }) => kind);
    return 'idle';
  }

  #timeout(queue: ScrapedMetrics | undefined): InputError {
    const within = `within ${this.context.program.timeoutMs / 1000} s`;
    if (!this.#isConnected()) return this.#failure(`never connected to the cluster ${within}`, HOW_TO_CONNECT);
    if (queue?.busy)
      return this.#failure(
        `was not idle ${within}: its work queue is still busy`,
        'It may be waiting for something that is not there, such as the network or a running Pod. Raise `timeoutMs` if it is only slow.',
      );
    return this.#failure(
      `was not idle ${within}: it keeps calling ${printable(this.traffic.busiestCalls().join(', ')) || 'discovery'}`,
      'If it polls, give it a `metricsUrl`, or a `quietMs` shorter than its period.',
    );
  }
}
