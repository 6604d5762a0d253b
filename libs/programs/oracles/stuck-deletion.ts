import type { Cluster } from '#cluster';
import { formatRef, groupKind, refOf, type KubeObject } from '#kube';
import { enumerate } from '#oracles';
import type { Trial } from '../trial.js';
import { groupBy, type Symptom } from './suspect.js';

/** A finalizer is the program's if it has been seen to add or remove it. */
function ownFinalizers({ traffic }: Trial): Set<string> {
  const own = new Set<string>();
  for (const { before, after } of traffic.writes.map(({ change }) => change)) {
    if (!before || (after?.metadata.deletionTimestamp && !before.metadata.deletionTimestamp)) continue;
    const [old, current] = [before.metadata.finalizers ?? [], after?.metadata.finalizers ?? []];
    for (const name of [...old, ...current]) if (old.includes(name) !== current.includes(name)) own.add(name);
  }
  return own;
}

/** `settled` is the final state after a restart has had its chance. */
export function stuckDeletions(trial: Trial, settled: Cluster): Symptom[] {
  const own = ownFinalizers(trial);
  const held = ({ metadata }: KubeObject): string[] => (metadata.finalizers ?? []).filter((name) => own.has(name));
  const terminating = settled.all().filter(({ metadata }) => metadata.deletionTimestamp);
  // It may be waiting for a timer, for the network, or for a controller that the log does not show.
  const { queue } = trial.final;
  const mayBeWaiting =
    !queue ||
    queue.timers > 0 ||
    queue.errors > 0 ||
    terminating.some((object) => held(object).length < (object.metadata.finalizers ?? []).length);
  return groupBy(
    terminating.filter((object) => held(object).length > 0),
    groupKind,
  ).map((objects) => {
    const subjects = objects.map(refOf);
    const deletion = trial.steps.findLastIndex(
      ({ action, ref }) => action === 'delete' && formatRef(ref) === formatRef(subjects[0]!),
    );
    return {
      landed: trial.final.landed,
      triggerIndex: deletion,
      account: {
        kind: 'stuck-deletion',
        cause: 'finalizer',
        severity: mayBeWaiting ? 'warning' : 'error',
        summary: `The deletion of ${enumerate(subjects.map(formatRef))} does not end, because the program keeps its finalizer ${enumerate(held(objects[0]!))}.`,
        subjects,
        subjectKind: groupKind(subjects[0]!),
        changes: objects.map((object) => ({
          object: refOf(object),
          path: 'metadata.finalizers',
          expected: null,
          actual: held(object),
        })),
      },
    };
  });
}
