import { isMap } from '#kube';
import type { Difference } from '../compare-states.js';
import { historyOf, lastWrite, type Run } from '../run.js';
import { isTime } from './records.js';

/**
 * A run from scratch gets the inputs as outside writers left them, with the reconciler's edits undone. It may then not
 * redo an edit that the spec still asks for, such as a claim's new size, or redo a request that was served long ago.
 */
export function isCarriedOut(difference: Difference, { run, calm }: { run: Run; calm: Run }): boolean {
  const { before, after, path } = difference;
  if (after === undefined) {
    if (isTime(before) && path.startsWith('spec.template.metadata.annotations')) return true;
    const [creation] = historyOf(calm, calm.state.realId(difference.stableId));
    // What was there at the start may be the reconciler's own work, which it has since cleared away.
    return creation?.before !== undefined && !lastWrite(run, difference) && !!lastWrite(calm, difference)?.by;
  }
  if (before === undefined || typeof after === 'object' || lastWrite(run, difference)?.by) return false;
  const item = lastWrite(calm, difference)?.by?.item;
  return item !== undefined && holds(calm.world.cluster.get(item.ref, item.key)?.['spec'], after);
}

function holds(spec: unknown, value: unknown): boolean {
  return (
    spec === value || ((isMap(spec) || Array.isArray(spec)) && Object.values(spec).some((part) => holds(part, value)))
  );
}
