import { refId } from '#kube';
import { historyOf, lastWrite } from '../run.js';
import { sameItem, type Excuse } from './suspect.js';

/** A reconciler that picks one of several objects, as a scheduler picks a Node, need not move when another turns up. */
export const standingChoice: Excuse = (difference, { kind, scratch, actual }) => {
  const { before, after, writer } = difference;
  if (kind === 'order-dependent' || typeof before !== 'string' || typeof after !== 'string') return undefined;
  const candidates = sameItem(scratch, writer)?.last?.reads.find(
    ({ query, items }) =>
      query && [before, after].every((name) => items.some(({ metadata }) => metadata.name === name)),
  );
  if (!candidates) return undefined;
  const chosenAt = lastWrite(actual, difference)?.position ?? -1;
  const wasEdited = historyOf(actual, refId(writer.item!.ref)).some(({ by, position }) => !by && position > chosenAt);
  return wasEdited ? undefined : `the ${candidates.type.kind} that it chose is still there`;
};
