import { equal, refId } from '#kube';
import { touches } from '#runtime';
import { historyOf, lastWrite } from '../run.js';
import { sameItem, type Excuse } from './suspect.js';

/** Keeping the last good state while an input is gone is a choice that many reconcilers make on purpose. */
export const awaitedInput: Excuse = (difference, { scratch, actual }) => {
  const { writer } = difference;
  const item = sameItem(scratch, writer);
  if (!item?.last || !scratch.world.cluster.get(item.ref, item.key)) return undefined;
  const ownId = refId(item.ref);
  const builtFromScratch = lastWrite(scratch, difference)?.by !== undefined && difference.before !== undefined;
  const awaited = item.last.reads.find((read) => {
    if (read.implied || read.items.length > 0 || read.id === ownId) return false;
    const entries = read.id ? historyOf(actual, read.id) : actual.world.journal.filter((entry) => touches(entry, read));
    if (entries.some(({ by, before }) => by && !before)) return false;
    if (entries.some(({ after }) => !after)) return true;
    // It never existed. That explains the difference only if the key has turned to it since it last wrote the field.
    return (
      !builtFromScratch &&
      !writer.reads.some(
        (earlier) => earlier.kind === read.kind && earlier.id === read.id && equal(earlier.query, read.query),
      )
    );
  });
  return awaited && `it waits for a missing ${awaited.type.kind}`;
};
