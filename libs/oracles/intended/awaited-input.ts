import { equal, refId } from '#kube';
import { touches, type Read } from '#runtime';
import { historyOf, lastWrite } from '../run.js';
import { sameItem, type Excuse } from './suspect.js';

/** Keeping the last good state while an input is gone is a choice that many reconcilers make on purpose. */
export const awaitedInput: Excuse = (difference, { scratch, actual }) => {
  const { writer } = difference;
  const item = sameItem(scratch, writer);
  if (!item?.last || !scratch.world.cluster.get(item.ref, item.key)) return undefined;
  const ownId = refId(item.ref);
  const builtFromScratch = lastWrite(scratch, difference)?.by !== undefined && difference.before !== undefined;
  const { reads } = item.last;
  const awaited = reads.find((read) => {
    if (read.implied || read.items.length > 0 || read.id === ownId) return false;
    const entries = read.id ? historyOf(actual, read.id) : actual.world.journal.filter((entry) => touches(entry, read));
    if (entries.some(({ by, before }) => by && !before)) return false;
    if (entries.some(({ after }) => !after)) return true;
    // It never existed. That explains the difference only if, since it last wrote the field, the key has turned to it
    // or has given up every other input of its kind.
    if (builtFromScratch) return false;
    const isSame = (other: Read): boolean =>
      other.kind === read.kind && other.id === read.id && equal(other.query, read.query);
    const isFoundInput = ({ kind, id, items }: Read): boolean =>
      kind === read.kind &&
      id !== undefined &&
      id !== ownId &&
      items.length > 0 &&
      !historyOf(actual, id).some(({ by, before }) => by && !before);
    return !writer.reads.some(isSame) || (writer.reads.some(isFoundInput) && !reads.some(isFoundInput));
  });
  return awaited && `it waits for a missing ${awaited.type.kind}`;
};
