import { formatRef, refId } from '#kube';
import { perhaps, type Excuse } from './excuse.js';

/** A reconciler that clears away somebody else's object while an input is gone need not notice a short absence. */
export const passingAbsence: Excuse = (difference, { kind, expected }) => {
  const { path, before, stableId, key } = difference;
  if (kind !== 'fault-dependent' || path !== '' || before !== undefined) return undefined;
  const cause = expected.lastWrite(difference)?.event;
  if (cause?.action !== 'delete' || refId(cause.ref) === key.id) return undefined;
  const isChild = expected.isChild(expected.state.realId(stableId));
  const isBack = expected.seen.final.get(cause.ref, cause.ref) !== undefined;
  return isBack && !isChild ? perhaps(`${formatRef(cause.ref)} was only briefly gone`) : undefined;
};
