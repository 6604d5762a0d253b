import { refId } from '#kube';
import { messageOf, type Call, type Item, type World } from '#runtime';
import { isCrash } from './crash.js';
import { triggerOf } from './finding.js';
import { isRace, type Oracle, type Scene } from './oracle.js';
import { isRejected } from './rejected-write.js';

/** Whether the key's error is one of the server's answers to a race, with nothing left to race against. */
export function isWedged({ last }: Item, { cluster }: World): boolean {
  return (last?.attempts ?? []).some(
    ({ error, ref }) => error === last!.error && isRace(error) && !cluster.get(ref, ref)?.metadata.deletionTimestamp,
  );
}

export class Failing implements Oracle {
  /** For each failing key, the first of its unbroken run of failures. */
  private readonly onsets = new Map<Item, Call>();

  constructor(private readonly scene: Scene) {}

  called(call: Call): void {
    const { item, outcome } = call;
    if (item && outcome === 'threw' && item.failures === 1) this.onsets.set(item, call);
  }

  atEnd(): void {
    const { timers, suspended } = this.scene.manager;
    if (timers.retrying.size === 0) return;
    const stuck = this.scene.findings.filter(({ kind }) => kind === 'stuck-deletion');
    for (const item of timers.retrying) {
      const { last: call, ref } = item;
      if (stuck.some(({ subject }) => refId(subject) === refId(ref))) continue;
      // Loops, crashes and refusals have oracles of their own, and one cause is one divergence.
      if (call?.outcome !== 'threw' || suspended.has(item) || isCrash(call) || call.attempts.some(isRejected)) continue;
      const onset = this.onsets.get(item) ?? call;
      const reason = (call.error as { reason?: unknown } | undefined)?.reason;
      this.scene.findings.push({
        kind: 'failing',
        cause: typeof reason === 'string' ? reason : 'error',
        severity: 'warning',
        subject: ref,
        trigger: triggerOf(onset.origin),
        changes: [],
        fromMs: onset.startedMs,
        summarize: (subjects) =>
          `An hour after the last event, the reconcile of ${subjects} still fails: ${messageOf(call.error)}.`,
      });
    }
  }
}
