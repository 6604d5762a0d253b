import { messageOf } from '#runtime';
import { isCrash } from './crash.js';
import { triggerOf } from './finding.js';
import type { Oracle, Scene } from './oracle.js';
import { isRejected } from './rejected-write.js';

export class Failing implements Oracle {
  constructor(private readonly scene: Scene) {}

  atEnd(): void {
    for (const { last: call, ref } of this.scene.manager.timers.retrying) {
      // Crashes and refusals have oracles of their own, and one cause is one divergence.
      if (call?.outcome !== 'threw' || isCrash(call) || call.attempts.some(isRejected)) continue;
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
