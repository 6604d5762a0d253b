import { equal, refId } from '#kube';
import { touches, type Call, type Item, type Read } from '#runtime';
import type { Difference } from './compare-states.js';
import { historyOf, lastWrite, type Run } from './run.js';

/**
 * The input that the key waits for from scratch, if that explains the difference. Keeping the last good state while an
 * input is gone is a choice that many reconcilers make on purpose.
 */
export function awaitedInput(scratch: Run, history: Run, writer: Call, difference: Difference): Read | undefined {
  const item = sameItem(scratch, writer.item);
  if (!item?.last || !scratch.world.cluster.get(item.ref, item.key)) return undefined;
  const ownId = refId(item.ref);
  const builtFromScratch = lastWrite(scratch, difference)?.by !== undefined && difference.before !== undefined;
  return item.last.reads.find((read) => {
    if (read.implied || read.items.length > 0 || read.id === ownId) return false;
    const entries = read.id
      ? historyOf(history, read.id)
      : history.world.journal.filter((entry) => touches(entry, read));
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
}

function sameItem(scratch: Run, item: Item | undefined): Item | undefined {
  const { reconciler } = item?.controller ?? {};
  return item && scratch.manager.controllers.find((controller) => controller.reconciler === reconciler)?.item(item.key);
}
