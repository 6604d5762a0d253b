import { isMap } from '#kube';
import { isTime } from '#trial';
import type { Difference } from '../state/compare-states.js';
import type { FinalState } from '../final-state/final-state.js';
import { isInPodTemplate } from './conventions.js';

/**
 * A run from scratch gets the inputs as outside writers left them, with the reconciler's edits undone. It may then not
 * redo an edit that the spec still asks for, such as a claim's new size, or redo a request that was served long ago.
 */
export function isCarriedOut(difference: Difference, scratch: FinalState, baseline: FinalState): boolean {
  const { before, after } = difference;
  if (after === undefined) {
    if (isTime(before) && isInPodTemplate(difference)) return true;
    const [creation] = baseline.writesTo(baseline.state.realId(difference.stableId));
    // What was there at the start may be the reconciler's own work, which it has since cleared away.
    return creation?.before !== undefined && !scratch.lastWrite(difference) && !!baseline.lastWrite(difference)?.by;
  }
  if (before === undefined || typeof after === 'object' || scratch.lastWrite(difference)?.by) return false;
  const key = baseline.lastWrite(difference)?.by?.key;
  return key !== undefined && holds(baseline.objectOf(key)?.['spec'], after);
}

function holds(spec: unknown, value: unknown): boolean {
  return (
    spec === value || ((isMap(spec) || Array.isArray(spec)) && Object.values(spec).some((part) => holds(part, value)))
  );
}
