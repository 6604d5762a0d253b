import { equal, formatRef, refOf } from '#kube';
import { objectOf, type Entry } from '#runtime';
import { historyOf } from '../run.js';
import type { Excuse } from './suspect.js';

/** When a child is deleted, the status that others gave it goes too, and the log cannot say how a new one would fare. */
export const unreportedStatus: Excuse = ({ writer, stableId }, { actual }) => {
  for (const [id, ref] of actual.state.refs) {
    const entries = historyOf(actual, id);
    if (entries.findLast(({ before }) => !before)?.by?.item?.key.name !== writer.item!.key.name) continue;
    const deletion = entries.findLastIndex(({ after }) => !after);
    const report = entries.findLastIndex(isStatusReport);
    if (report < 0 || report > deletion) continue;
    const lost = entries[deletion]!;
    // That child's own absence is the reconciler's doing, unless its work was over.
    if (actual.state.stableId(ref) === stableId && !hadFinished(lost)) continue;
    return `the status of ${formatRef(refOf(objectOf(lost)))} went with it when it was deleted`;
  }
  return undefined;
};

function isStatusReport({ by, before, after }: Entry): boolean {
  return !by && before !== undefined && after !== undefined && !equal(before['status'], after['status']);
}

function hadFinished({ before }: Entry): boolean {
  const { phase, succeeded, failed, completionTime } = before!['status'] ?? {};
  return Boolean(succeeded || failed || completionTime) || phase === 'Succeeded' || phase === 'Failed';
}
