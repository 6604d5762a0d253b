import { formatRef, refId } from '#kube';
import { historyOf, lastWrite } from '../run.js';
import type { Excuse } from './suspect.js';

/** A reconciler that clears away somebody else's object while an input is gone need not notice a short absence. */
export const passingAbsence: Excuse = (difference, { kind, expected }) => {
  const { path, before, stableId, writer } = difference;
  if (kind !== 'fault-dependent' || path !== '' || before !== undefined) return undefined;
  const cause = lastWrite(expected, difference)?.origin;
  if (cause?.action !== 'delete' || refId(cause.ref) === refId(writer.item!.ref)) return undefined;
  const isChild = historyOf(expected, expected.state.realId(stableId)).some((entry) => entry.by && !entry.before);
  const isBack = expected.world.cluster.get(cause.ref, cause.ref) !== undefined;
  return isBack && !isChild ? `${formatRef(cause.ref)} was only briefly gone` : undefined;
};
