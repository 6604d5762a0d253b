import { isOwnCreation } from '#trial';
import { fieldsWritten } from '../writes.js';
import { isInUse } from './conventions.js';
import { isLeftOver, perhaps, type Excuse } from './excuse.js';

/** A leak is forgotten. What is sealed or scaled down as its successor is made has been kept knowingly. */
export const retired: Excuse = (difference, { kind, actual }) => {
  if (kind !== 'history-dependent' || !isLeftOver(difference)) return undefined;
  const last = actual.writesTo(actual.state.realId(difference.stableId)).findLast(({ by }) => by);
  if (!last || !fieldsWritten(last, actual.seen).some(isInUse)) return undefined;
  const hasSuccessor = actual.seen.writes.some(
    (write) =>
      isOwnCreation(write) &&
      write.id !== last.id &&
      write.kind === last.kind &&
      write.event === last.event &&
      write.by?.key === last.by?.key,
  );
  return hasSuccessor ? perhaps('it was updated, not deleted, when its successor was made') : undefined;
};
