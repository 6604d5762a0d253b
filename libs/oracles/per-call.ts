import type { Call, Item } from '#runtime';
import type { Finding } from './finding.js';
import type { Oracle, Scene } from './oracle.js';

/** An oracle that needs to see only one call. */
export type CallCheck = (call: Call, scene: Scene) => Finding[];

/** Runs such checks. What a key shows in run after run is one finding, which lasts until a run without it. */
export class PerCall implements Oracle {
  private readonly ongoing = new Map<Item | undefined, Finding[]>();

  constructor(
    private readonly scene: Scene,
    private readonly checks: readonly CallCheck[],
  ) {}

  called(call: Call): void {
    const known = call.item && this.ongoing.get(call.item);
    if (!known && call.outcome === 'returned' && call.attempts.length === 0) return;
    const current: Finding[] = [];
    for (const check of this.checks) {
      for (const finding of check(call, this.scene)) {
        const ongoing = known?.find((other) => isSame(finding, other));
        if (!ongoing) this.scene.findings.push(finding);
        current.push(ongoing ?? finding);
      }
    }
    for (const finding of known ?? []) if (!current.includes(finding)) finding.untilMs = this.scene.world.nowMs;
    if (call.item && current.length > 0) this.ongoing.set(call.item, current);
    else if (known) this.ongoing.delete(call.item);
  }
}

function isSame(a: Finding, b: Finding): boolean {
  return a.kind === b.kind && a.cause === b.cause && a.triggerKind === b.triggerKind;
}
