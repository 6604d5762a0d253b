import type { Activity } from '#kube-http';
import { loadOf } from './sandbox/runnable.js';

export const POLL_MS = 10;
/** A program that computes for this long without a request is spinning, not starved. */
const SPIN_CPU_MS = 5000;
/** What one look counts for when this process had no time to spare, so that even then the wait ends. */
const BUSY_LOOK_MS = 2;

/**
 * Counts the time for which a program has had nothing to do. Time in which it was waiting for a core is left out, and so
 * is time in which this process was too busy to read its requests. A busy machine makes a replay slower and not wrong.
 */
export class IdleClock {
  idleMs = 0;
  #activityMs = 0;
  #cpuAtSilenceMs: number | undefined;
  #spareMs = performance.nodeTiming.idleTime;

  reset(): void {
    this.idleMs = 0;
    this.#cpuAtSilenceMs = undefined;
  }

  sample(activity: Activity, pid: number | undefined): void {
    const spareMs = performance.nodeTiming.idleTime;
    const activityMs = Math.max(activity.lastRequestAtMs, activity.lastWatchEventAtMs);
    if (activityMs !== this.#activityMs || activity.inFlight > 0 || activity.pendingWatchEvents > 0) this.reset();
    else if (!this.#isWorking(pid))
      this.idleMs += Math.min(Math.max(spareMs - this.#spareMs, BUSY_LOOK_MS), 2 * POLL_MS);
    this.#activityMs = activityMs;
    this.#spareMs = spareMs;
  }

  #isWorking(pid: number | undefined): boolean {
    const { isRunnable, cpuMs } = loadOf(pid);
    this.#cpuAtSilenceMs ??= cpuMs;
    return isRunnable && cpuMs - this.#cpuAtSilenceMs < SPIN_CPU_MS;
  }
}
