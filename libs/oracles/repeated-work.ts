// Harm that leaves no trace in the final state: work that is done twice.
import { equal, formatRef, refOf, type KubeObject } from '#kube';
import { isOwnCreation, perturbationsOf, uniqueBy, type Write } from '#trial';
import { describeFaults } from './final-state/state-difference.js';
import { triggerOf, type Finding } from './finding.js';
import { hasSucceeded } from './intended/conventions.js';
import type { Oracle, Trial } from './oracle.js';

/** The reconciler clears away a Job or a Pod that has succeeded, and after a fault no longer knows that it ran. */
export const repeatedWork: Oracle = {
  kind: 'fault-dependent',
  name: 'repeated',
  async check(trial) {
    const faults = perturbationsOf(trial.choices);
    // An old cache can hide any record. Only a crash or a failure shows that the record is written too late.
    if (faults.length === 0 || faults.some((fault) => fault !== 'restart' && fault !== 'api-error')) return [];
    const repeats = repeatsIn(trial);
    if (repeats.length === 0) return [];
    const usual = new Set((await trial.baseline()).once(repeatsIn).map(({ id }) => id));
    return repeats
      .filter(({ id }) => !usual.has(id))
      .map((creation): Finding => {
        const object = refOf(creation.after!);
        return {
          kind: 'fault-dependent',
          cause: 'repeated',
          severity: 'error',
          subject: creation.by?.key?.ref,
          triggerKind: creation.kind,
          trigger: triggerOf(creation.event),
          changes: [{ object, path: '', expected: null, actual: 'present' }],
          fromMs: creation.atMs,
          summarize: (subjects) =>
            `After ${describeFaults(faults)}, reconciling ${subjects} runs ${formatRef(object)} again, although it had succeeded.`,
        };
      });
  },
};

function repeatsIn({ seen }: Trial): Write[] {
  const cleared = new Map<string, KubeObject>();
  const repeats: Write[] = [];
  for (const write of seen.writes) {
    if (!write.after && write.by && !write.collected && hasSucceeded(write.before))
      cleared.set(write.id, write.before!);
    const earlier = cleared.get(write.id);
    if (earlier && isOwnCreation(write) && isSameWork(earlier, write.after!)) repeats.push(write);
  }
  return uniqueBy(repeats, ({ id }) => id);
}

function isSameWork(one: KubeObject, other: KubeObject): boolean {
  const containersOf = ({ spec }: KubeObject): unknown => (spec?.template?.spec ?? spec)?.containers;
  return (
    equal(containersOf(one), containersOf(other)) && equal(one.metadata.ownerReferences, other.metadata.ownerReferences)
  );
}
