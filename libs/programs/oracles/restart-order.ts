import { formatRef, groupKind } from '#kube';
import { enumerate } from '#oracles';
import type { Trial } from '../trial.js';
import type { Probe } from './restart-probe.js';
import type { Subjects } from './subjects.js';
import { distinctRefs, type Symptom } from './suspect.js';

/** A Go cache orders its Lists at random, whatever the server does. That shows as a restart shuffling what it wrote. */
export function reorderedByRestart({ final }: Trial, { reordered, unstable }: Probe, subjects: Subjects): Symptom[] {
  if (reordered.length === 0) return [];
  const keys = distinctRefs(reordered.map(({ ref }) => subjects.of(ref)));
  const { ref, change } = reordered[0]!;
  return [
    {
      landed: final.landed,
      account: {
        kind: 'order-dependent',
        cause: 'list-order',
        // Otherwise the program may only keep its items in order of arrival while it runs.
        severity: reordered.some((mismatch) => unstable.overlaps(mismatch)) ? 'error' : 'warning',
        summary: `Reconciling ${enumerate(keys.map(formatRef))} depends on List order: a restart rewrites ${change.path} of ${formatRef(ref)} with the same items in another order.`,
        subjects: keys,
        subjectKind: groupKind(keys[0]!),
        changes: reordered.map((mismatch) => mismatch.change),
      },
    },
  ];
}
