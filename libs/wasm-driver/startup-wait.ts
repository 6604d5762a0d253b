import type { Guest } from '#wasm';

/** How long informers may take to open their watches. A reflector backs off for up to half a minute. */
const SYNC_MS = 120_000;
/** client-go polls every 100 ms for a cache to sync, and an operator may wait for several in turn. */
const SHORT_TIMER_MS = 250;
const SHORT_WAITS_MS = 2000;

/** Tells the time that passes before an operator can work from the time that it is idle. */
export class StartupWait {
  private expected: { watches: number; byMs: number } | undefined;
  private isStarting = false;
  private untilMs = 0;

  constructor(private readonly guest: Guest) {}

  get lacksWatches(): boolean {
    return this.expected !== undefined;
  }

  expectWatches(watches: number, nowMs: number): void {
    this.expected = { watches, byMs: nowMs + SYNC_MS };
    this.isStarting = true;
  }

  /** Allows another round of short waits. */
  renew(nowMs: number): void {
    this.untilMs = nowMs + SHORT_WAITS_MS;
  }

  /** The time of the timer that it is waiting for, or nothing if it is idle. Call it while Go is blocked. */
  next(nowMs: number): number | undefined {
    const { guest, expected } = this;
    const timerMs = guest.nextTimerMs ?? Infinity;
    if (expected && guest.watches.openWatches.length < expected.watches && timerMs <= expected.byMs) return timerMs;
    if (expected) this.renew(nowMs);
    this.expected = undefined;
    const isShort = timerMs <= Math.min(nowMs + SHORT_TIMER_MS, this.untilMs);
    if (isShort && (this.isStarting || guest.unfinished.length > 0)) return timerMs;
    this.isStarting = false;
    return undefined;
  }
}
