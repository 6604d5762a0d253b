import type { Activity } from '#kube-http';
import { ProcessTree } from './sandbox/process-tree.js';

export const POLL_MS = 10;
export const SLOW_POLL_MS = 30;
/** A program that computes for this long without a request is spinning, not starved. */
const SPIN_CPU_MS = 5000;

/**
 * Counts the time for which a program has had nothing to do. Time in which it, or this process, was waiting for a core
 * is left out, so that a busy machine makes a replay slower and not wrong.
 */
export class IdleClock {
  /** Since the last request or watch event. */
  idleMs = 0;
  /** Since it was last set to 0, however often the program has polled in between. */
  totalMs = 0;
  readonly #processes: ProcessTree;
  #activityMs = 0;
  #cpuAtSilenceMs: number | undefined;
  #sampled = { atMs: performance.now(), spareMs: performance.nodeTiming.idleTime };

  constructor(pid: number | undefined) {
    this.#processes = new ProcessTree(pid);
  }

  reset(): void {
    this.idleMs = 0;
    this.#cpuAtSilenceMs = undefined;
  }

  sample(activity: Activity): void {
    const now = { atMs: performance.now(), spareMs: performance.nodeTiming.idleTime };
    const activityMs = Math.max(activity.lastRequestAtMs, activity.lastWatchEventAtMs);
    if (activityMs !== this.#activityMs || activity.inFlight > 0 || activity.pendingWatchEvents > 0) this.reset();
    else if (!this.#isWorking()) {
      const passedMs = Math.min(now.atMs - this.#sampled.atMs, 2 * SLOW_POLL_MS);
      // A request takes several turns of our event loop to arrive, so a turn with no time to spare counts for little.
      const spareMs = Math.max(now.spareMs - this.#sampled.spareMs, POLL_MS / 2);
      this.idleMs += Math.min(passedMs, spareMs, 2 * POLL_MS);
      this.totalMs += passedMs;
    }
    this.#activityMs = activityMs;
    this.#sampled = now;
  }

  #isWorking(): boolean {
    if (!this.#processes.isRunnable()) return false;
    const cpuMs = this.#processes.cpuMs();
    this.#cpuAtSilenceMs ??= cpuMs;
    return cpuMs - this.#cpuAtSilenceMs < SPIN_CPU_MS;
  }
}
