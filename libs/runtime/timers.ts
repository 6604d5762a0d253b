import type { QueueKey, Reconcile } from '#trial';

const FIRST_RETRY_MS = 5;
const LONGEST_RETRY_MS = 1_000_000;
const QUIET_RUNS_AT_FULL_RATE = 10;
const RUNS_AT_FULL_RATE = 500;

export interface Timer {
  key: QueueKey;
  atMs: number;
}

/** What is kept of a key that has had a timer. */
interface Backoff {
  timer: Timer | undefined;
  failures: number;
  requeueAtMs: number | undefined;
  /** Runs in a row that a timer started, and how many of the last of those wrote nothing. */
  timerRuns: number;
  quietTimerRuns: number;
}

/** Retries and requeues. A key has at most one timer: the earlier of the two. */
export class Timers {
  /** When the next outside event is due. A thinned-out timer still fires before then. */
  private horizonMs: number;
  /** Latest first. A timer that is not its key's current one is skipped when it comes up. */
  private readonly sorted: Timer[];
  private readonly backoffs = new Map<QueueKey, Backoff>();

  constructor(original?: Timers) {
    this.horizonMs = original?.horizonMs ?? 0;
    this.sorted = original?.sorted.slice() ?? [];
    for (const [key, backoff] of original?.backoffs ?? []) this.backoffs.set(key, { ...backoff });
  }

  get isEmpty(): boolean {
    return this.nextMs === undefined;
  }

  get nextMs(): number | undefined {
    return this.sorted.findLast((timer) => this.backoffs.get(timer.key)?.timer === timer)?.atMs;
  }

  /** Sets the key's timer from what its reconcile returned, and notes it on the reconcile. */
  afterReconcile(reconcile: Reconcile, value: unknown, nowMs: number): void {
    const { key } = reconcile;
    const result = value as { requeueAfterMs?: number; requeue?: boolean } | undefined | null;
    const afterMs = Number(result?.requeueAfterMs);
    const { failure } = reconcile;
    const isRetried = failure ? !failure.isTerminal : result?.requeue === true && !(afterMs > 0);
    let backoff = this.backoffs.get(key);
    if (!backoff && !isRetried && !(afterMs > 0)) return;
    backoff ??= { timer: undefined, failures: 0, requeueAtMs: undefined, timerRuns: 0, quietTimerRuns: 0 };
    this.backoffs.set(key, backoff);

    if (isRetried) reconcile.retryAtMs = nowMs + Math.min(FIRST_RETRY_MS * 2 ** backoff.failures, LONGEST_RETRY_MS);
    else if (afterMs > 0) backoff.requeueAtMs = Math.min(backoff.requeueAtMs ?? Infinity, nowMs + Math.ceil(afterMs));
    if (isRetried) backoff.failures++;
    else if (!failure) backoff.failures = 0;
    backoff.quietTimerRuns = reconcile.writes.length > 0 ? 0 : Math.min(backoff.quietTimerRuns + 1, backoff.timerRuns);
    reconcile.requeueAtMs = backoff.requeueAtMs;

    const atMs = Math.min(reconcile.retryAtMs ?? Infinity, this.thinned(backoff, nowMs));
    if (atMs === Infinity) backoff.timer = undefined;
    else if (backoff.timer?.atMs !== atMs) backoff.timer = this.insert({ key, atMs });
  }

  /** The priority queue holds a key once, so an event takes the place of its timer. The older queue keeps both. */
  drop(key: QueueKey): void {
    const backoff = this.backoffs.get(key);
    if (!backoff) return;
    backoff.timer = undefined;
    backoff.requeueAtMs = undefined;
  }

  /** Takes the next timer that is due by then. */
  take(byMs: number): Timer | undefined {
    this.horizonMs = byMs;
    for (let timer = this.sorted.at(-1); timer && timer.atMs <= byMs; timer = this.sorted.at(-1)) {
      this.sorted.pop();
      const backoff = this.backoffs.get(timer.key)!;
      if (backoff.timer !== timer) continue;
      backoff.timer = undefined;
      if (backoff.requeueAtMs !== undefined && backoff.requeueAtMs <= timer.atMs) backoff.requeueAtMs = undefined;
      backoff.timerRuns = timer.atMs < byMs ? backoff.timerRuns + 1 : 0;
      return timer;
    }
    return undefined;
  }

  /** A key that polls through a long quiet stretch is run ever less often, or one idle day would cost millions of runs. */
  private thinned({ requeueAtMs = Infinity, quietTimerRuns, timerRuns }: Backoff, nowMs: number): number {
    const excess = Math.max(quietTimerRuns - QUIET_RUNS_AT_FULL_RATE, timerRuns - RUNS_AT_FULL_RATE);
    if (excess <= 0 || requeueAtMs >= this.horizonMs) return requeueAtMs;
    return Math.min(this.horizonMs, nowMs + Math.ceil(Math.max(requeueAtMs - nowMs, 1) * 1.2 ** excess));
  }

  private insert(timer: Timer): Timer {
    let low = 0;
    let high = this.sorted.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.sorted[middle]!.atMs > timer.atMs) low = middle + 1;
      else high = middle;
    }
    this.sorted.splice(low, 0, timer);
    return timer;
  }
}
