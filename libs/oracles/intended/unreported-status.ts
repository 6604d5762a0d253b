import { equal, formatRef, refOf } from '#kube';
import { objectOf, type Write } from '#trial';
import type { Excuse } from './excuse.js';

/** When a child is deleted, the status that others gave it goes too, and the log cannot say how a new one would fare. */
export const unreportedStatus: Excuse = ({ key, stableId }, { actual }) => {
  for (const [id, ref] of actual.state.refs) {
    const writes = actual.writesTo(id);
    if (writes.findLast(({ before }) => !before)?.by?.key?.ref.name !== key.ref.name) continue;
    const deletion = writes.findLastIndex(({ after }) => !after);
    const report = writes.findLastIndex(isStatusReport);
    if (report < 0 || report > deletion) continue;
    const lost = writes[deletion]!;
    // That child's own absence is the reconciler's doing, unless its work was over.
    if (actual.state.stableId(ref) === stableId && !hadFinished(lost)) continue;
    return `the status of ${formatRef(refOf(objectOf(lost)))} went with it when it was deleted`;
  }
  return undefined;
};

function isStatusReport({ by, before, after }: Write): boolean {
  return !by && before !== undefined && after !== undefined && !equal(before['status'], after['status']);
}

function hadFinished({ before }: Write): boolean {
  const { phase, succeeded, failed, completionTime } = before!['status'] ?? {};
  return Boolean(succeeded || failed || completionTime) || phase === 'Succeeded' || phase === 'Failed';
}
