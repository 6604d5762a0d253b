import type { Invocation, Observation, QueueKey } from '#trial';
import type { Finding } from './finding.js';

/** Checks each invocation by itself. What a key shows in run after run is one finding, which lasts until a run without it. */
export function eachInvocation(seen: Observation, check: (invocation: Invocation) => Finding[]): Finding[] {
  const findings = seen.handlers.flatMap(check);
  let ongoing: Map<QueueKey, Finding[]> | undefined;
  for (const reconcile of seen.reconciles) {
    const known = ongoing?.get(reconcile.key) ?? [];
    if (known.length === 0 && !reconcile.failure && reconcile.requests.length === 0) continue;
    const current = check(reconcile).map((finding) => known.find((other) => isSame(finding, other)) ?? finding);
    for (const finding of current) if (!known.includes(finding)) findings.push(finding);
    for (const finding of known) if (!current.includes(finding)) finding.untilMs = reconcile.startedMs;
    if (current.length === 0 && known.length === 0) continue;
    ongoing ??= new Map();
    ongoing.set(reconcile.key, current);
  }
  return findings;
}

function isSame(a: Finding, b: Finding): boolean {
  return a.cause === b.cause && a.triggerKind === b.triggerKind;
}
