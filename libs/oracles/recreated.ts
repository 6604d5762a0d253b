// A loop that is too slow to look like one: on each poll, a child is taken for out of date and made again just as it was.
import { equal, formatRef, refOf } from '#kube';
import { groupBy, isOwnCreation, type Observation, type Write } from '#trial';
import { triggerOf, type Finding } from './finding.js';
import { hasRunToCompletion, isInUse } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle } from './oracle.js';
import { FEWEST_TURNS, fieldsWritten, goesOnToTheEnd, isOwnDeletion, writesAfterLastEvent } from './writes.js';

export const recreated: Oracle = {
  kind: 'hot-loop',
  name: 'children made again and again',
  needs: ['virtual-clock'],
  check(trial) {
    if (!isLoopFreeBaseline(trial)) return [];
    const { seen } = trial;
    const turns = writesAfterLastEvent(seen).filter((write) => isOwnCreation(write) || isOwnDeletion(write));
    return groupBy(turns, ({ id }) => id).flatMap((life) => (isEndless(life, seen) ? findingOf(life) : []));
  },
};

/** Work that has finished, and a value that is rotated, are rightly made anew. */
function isEndless(life: readonly Write[], seen: Observation): boolean {
  const creations = life.filter(isOwnCreation).slice(-FEWEST_TURNS);
  const deletions = life.filter(isOwnDeletion).slice(-FEWEST_TURNS);
  if (!goesOnToTheEnd(creations, seen) || !goesOnToTheEnd(deletions, seen)) return false;
  if (deletions.some(({ before }) => hasRunToCompletion(before))) return false;
  const [previous, last] = creations.slice(-2).map(({ after }) => after);
  return !fieldsWritten({ before: previous, after: last }, seen).some(isInUse);
}

function findingOf(life: readonly Write[]): Finding {
  const [previous, deletion] = life.filter(isOwnDeletion).slice(-2) as [Write, Write];
  const object = refOf(deletion.before!);
  // If nothing has ever reported on it, the reconciler may have given up waiting for that.
  const made = life.findLast((write) => isOwnCreation(write) && write.position < deletion.position)?.after;
  const mayHaveTimedOut = made?.['spec'] !== undefined && equal(made['status'], deletion.before!['status']);
  const seconds = Math.round((deletion.atMs - previous.atMs) / 1000);
  return {
    kind: 'hot-loop',
    cause: 'recreated',
    severity: mayHaveTimedOut ? 'warning' : 'error',
    subject: deletion.by?.key?.ref,
    subjectKind: deletion.kind,
    trigger: triggerOf(deletion.event),
    changes: [{ object, path: '', expected: 'present', actual: null }],
    fromMs: life[0]!.atMs,
    summarize: (subjects) =>
      `Every ${seconds} s, with no new input, reconciling ${subjects} deletes ${formatRef(object)} and makes it again as it was.`,
  };
}
