import { readsOf } from '../presumed-reads.js';
import type { Excuse } from './excuse.js';

/** A reconciler that picks one of several objects, as a scheduler picks a Node, need not move when another turns up. */
export const standingChoice: Excuse = (difference, { kind, scratch, actual }) => {
  const { before, after, key } = difference;
  if (kind === 'order-dependent' || typeof before !== 'string' || typeof after !== 'string') return undefined;
  const candidates = readsOf(scratch.repaired, key).find(
    ({ query, items }) =>
      query && [before, after].every((name) => items.some(({ metadata }) => metadata.name === name)),
  );
  if (!candidates) return undefined;
  const chosenAt = actual.lastWrite(difference)?.position ?? -1;
  const wasEdited = actual.writesTo(key.id).some(({ by, position }) => !by && position > chosenAt);
  return wasEdited ? undefined : `the ${candidates.type.kind} that it chose is still there`;
};
