import { formatKey, type ObjectKey } from '#kube';
import { POLLING_MS } from '#trial';
import type { KeyQueued, ReconcileStarted } from '#wasm';

const QUIET_TIMERS_AT_FULL_RATE = 10;
const TIMERS_AT_FULL_RATE = 300;
const THINNING = 1.2;
/** A key that no worker has taken by then is in a queue that has none. */
const ABANDONED_MS = 60_000;

interface Timer {
  readonly setMs: number;
  readonly dueMs: number;
}

type Item = Pick<KeyQueued, 'controller' | 'key'>;

/** What is known of the keys in the operator's work queues, and of how long it has only been polling. */
export class Queues {
  private readonly timers: Map<string, Timer>;
  /** When each key is due that something other than its own reconcile has queued. */
  private readonly woken: Map<string, number>;
  private readonly runs: Map<string, number>;
  /** How many of Go's timers have fired since the last event, and since the last write. */
  private firings: number;
  private quietFirings: number;

  constructor(original?: Queues) {
    this.timers = new Map(original?.timers);
    this.woken = new Map(original?.woken);
    this.runs = new Map(original?.runs);
    this.firings = original?.firings ?? 0;
    this.quietFirings = original?.quietFirings ?? 0;
  }

  get hasTimers(): boolean {
    return this.timers.size > 0;
  }

  noteQueued(queued: KeyQueued, nowMs: number, isOwn: boolean): void {
    const name = nameOf(queued);
    const dueMs = nowMs + Math.ceil(queued.delayMs);
    if (!isOwn) this.woken.set(name, dueMs);
    if (queued.delayMs > 0 && !queued.rateLimited) this.setTimer(queued, nowMs, dueMs);
  }

  /** A queue keeps only the earliest timer of a key. */
  setTimer(item: Item, setMs: number, dueMs: number): void {
    const earlier = this.timers.get(nameOf(item));
    if (!earlier || earlier.dueMs <= setMs || dueMs < earlier.dueMs) this.timers.set(nameOf(item), { setMs, dueMs });
  }

  /** Returns how often the key has run. */
  noteStarted(started: ReconcileStarted, nowMs: number): number {
    const name = nameOf(started);
    if (started.dropsTimers || (this.timers.get(name)?.dueMs ?? 0) <= nowMs) this.timers.delete(name);
    this.woken.delete(name);
    const runs = (this.runs.get(name) ?? 0) + 1;
    this.runs.set(name, runs);
    return runs;
  }

  noteDropped(controller: string, key: ObjectKey): void {
    this.woken.delete(nameOf({ controller, key }));
  }

  timerOf(item: Item): number | undefined {
    return this.timers.get(nameOf(item))?.dueMs;
  }

  /** Whether a key has been woken with a short delay, as by a handler that debounces. */
  isAboutToRun(nowMs: number): boolean {
    for (const dueMs of this.woken.values())
      if (dueMs > nowMs - ABANDONED_MS && dueMs <= nowMs + POLLING_MS) return true;
    return false;
  }

  noteNews(isEvent: boolean): void {
    this.quietFirings = 0;
    if (isEvent) this.firings = 0;
  }

  /**
   * When to fire Go's next timer. Through a long quiet stretch that is ever later, or an idle day of polling would take
   * minutes. A key that waits longer than what is skipped still runs on time.
   */
  firingTime(nowMs: number, dueMs: number): number {
    this.firings++;
    this.quietFirings++;
    const excess = Math.max(this.quietFirings - QUIET_TIMERS_AT_FULL_RATE, this.firings - TIMERS_AT_FULL_RATE);
    if (excess <= 0) return dueMs;
    const skippedMs = Math.ceil(Math.max(dueMs - nowMs, 1) * THINNING ** excess);
    let atMs = nowMs + skippedMs;
    for (const timer of this.timers.values())
      if (timer.dueMs >= dueMs && timer.dueMs - timer.setMs > skippedMs) atMs = Math.min(atMs, timer.dueMs);
    return atMs;
  }
}

function nameOf({ controller, key }: Item): string {
  return `${controller} ${formatKey(key)}`;
}
