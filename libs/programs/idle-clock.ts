import type { Activity } from '#kube-http';
import { isRunnable } from './sandbox/runnable.js';

export const POLL_MS = 10;
/** A program that computes for this long without a request is spinning, not starved. */
const SPIN_MS = 5000;

/**
 * Counts the time for which a program has had nothing to do. Time in which it, or this process, was waiting for a core
 * is left out, so that a busy machine makes a replay slower and not wrong.
 */
export class IdleClock {
  idleMs = 0;
  #activityMs = 0;
  #silentSinceMs = performance.now();
  #sampledAtMs = performance.now();

  reset(): void {
    this.idleMs = 0;
    this.#silentSinceMs = performance.now();
  }

  sample(activity: Activity, pid: number | undefined): void {
    const nowMs = performance.now();
    const activityMs = Math.max(activity.lastRequestAtMs, activity.lastWatchEventAtMs);
    if (activityMs !== this.#activityMs || activity.inFlight > 0 || activity.pendingWatchEvents > 0) this.reset();
    else if (pid === undefined || nowMs - this.#silentSinceMs > SPIN_MS || !isRunnable(pid))
      this.idleMs += Math.min(nowMs - this.#sampledAtMs, 2 * POLL_MS);
    this.#activityMs = activityMs;
    this.#sampledAtMs = nowMs;
  }
}
