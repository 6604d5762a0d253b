import { messageOf } from '#runtime';
import { isCrash } from './crash.js';
import { triggerOf } from './finding.js';
import type { Oracle, Scene } from './oracle.js';
import { isRejected } from './rejected-write.js';

export class Failing implements Oracle {
  constructor(private readonly scene: Scene) {}

  atEnd(): void {
    const { timers, suspended } = this.scene.manager;
    for (const item of timers.retrying) {
      const { last: call, ref } = item;
      // Loops, crashes and refusals have oracles of their own, and one cause is one divergence.
      if (call?.outcome !== 'threw' || suspended.has(item) || isCrash(call) || call.attempts.some(isRejected)) continue;
      const reason = (call.error as { reason?: unknown } | undefined)?.reason;
      this.scene.findings.push({
        kind: 'failing',
        cause: typeof reason === 'string' ? reason : 'error',
        severity: 'warning',
        subject: ref,
        trigger: triggerOf(call.origin),
        changes: [],
        fromMs: call.startedMs,
        summarize: (subjects) =>
          `An hour after the last event, the reconcile of ${subjects} still fails: ${messageOf(call.error)}.`,
      });
    }
  }
}
