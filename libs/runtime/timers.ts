import type { Call } from './call.js';
import type { Item } from './controller.js';

const FIRST_RETRY_MS = 5;
const LONGEST_RETRY_MS = 1_000_000;
const QUIET_RUNS_AT_FULL_RATE = 10;
const RUNS_AT_FULL_RATE = 500;

interface Timer {
  item: Item;
  atMs: number;
}

/** Retries and requeues. A key has at most one timer: the earlier of the two. */
export class Timers {
  /** When the next outside event is due. A thinned-out timer still fires before then. */
  horizonMs = 0;
  readonly retrying = new Set<Item>();
  /** Latest first. A timer that is not its key's current one is skipped when it comes up. */
  private sorted: Timer[] = [];
  private readonly current = new Map<Item, Timer>();

  get size(): number {
    return this.current.size;
  }

  afterReconcile(item: Item, call: Call, nowMs: number): void {
    const result = call.value as { requeueAfterMs?: number; requeue?: boolean } | undefined | null;
    const afterMs = Number(result?.requeueAfterMs);
    if (call.outcome === 'threw' || (result?.requeue === true && !(afterMs > 0))) {
      item.retryAtMs = nowMs + Math.min(FIRST_RETRY_MS * 2 ** item.failures++, LONGEST_RETRY_MS);
      this.retrying.add(item);
    } else {
      if (item.retryAtMs !== undefined) this.retrying.delete(item);
      item.failures = 0;
      item.retryAtMs = undefined;
      if (afterMs > 0) item.requeueAtMs = Math.min(item.requeueAtMs ?? Infinity, nowMs + Math.ceil(afterMs));
    }
    item.quietTimerRuns = call.entries.length > 0 ? 0 : Math.min(item.quietTimerRuns + 1, item.timerRuns);
    const atMs = Math.min(item.retryAtMs ?? Infinity, this.thinned(item, nowMs));
    if (atMs === Infinity) this.current.delete(item);
    else if (this.current.get(item)?.atMs !== atMs) this.insert({ item, atMs });
  }

  /** Takes the next timer that is due by then. */
  take(byMs: number): Timer | undefined {
    for (let timer = this.sorted.at(-1); timer && timer.atMs <= byMs; timer = this.sorted.at(-1)) {
      this.sorted.pop();
      const { item, atMs } = timer;
      if (this.current.get(item) !== timer) continue;
      this.current.delete(item);
      if (item.requeueAtMs !== undefined && item.requeueAtMs <= atMs) item.requeueAtMs = undefined;
      item.timerRuns = atMs < this.horizonMs ? item.timerRuns + 1 : 0;
      return timer;
    }
    return undefined;
  }

  clear(): void {
    this.sorted = [];
    this.current.clear();
    this.retrying.clear();
  }

  /** A key that polls through a long quiet stretch is run ever less often, or one idle day would cost millions of runs. */
  private thinned(item: Item, nowMs: number): number {
    const dueMs = item.requeueAtMs ?? Infinity;
    const excess = Math.max(item.quietTimerRuns - QUIET_RUNS_AT_FULL_RATE, item.timerRuns - RUNS_AT_FULL_RATE);
    if (excess <= 0 || dueMs >= this.horizonMs) return dueMs;
    return Math.min(this.horizonMs, nowMs + Math.ceil(Math.max(dueMs - nowMs, 1) * 1.2 ** excess));
  }

  private insert(timer: Timer): void {
    let [low, high] = [0, this.sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.sorted[middle]!.atMs > timer.atMs) low = middle + 1;
      else high = middle;
    }
    this.sorted.splice(low, 0, timer);
    this.current.set(timer.item, timer);
  }
}
