// Harm that leaves no trace in the final state: work that is done twice.
import { equal, formatRef, refOf, type KubeObject } from '#kube';
import { isOwnCreation, perturbationsOf, uniqueBy, type Write } from '#trial';
import { describeFaults } from './final-state/state-difference.js';
import { triggerOf, type DivergenceKind, type Finding } from './finding.js';
import { hasOutlivedItsTime, hasSucceeded } from './intended/conventions.js';
import type { Oracle, Trial } from './oracle.js';
import { ANSWER_MS } from './writes.js';

/** A Job or a Pod that had succeeded is deleted, and made again. */
interface Repeat {
  deletion: Write;
  creation: Write;
}

/** The reconciler clears it away, and after a fault no longer knows that it ran. */
export const repeatedWork: Oracle = {
  kind: 'fault-dependent',
  async check(trial) {
    const faults = perturbationsOf(trial.choices);
    // A cache that goes back in time can hide any record, however well it is kept.
    if (faults.length === 0 || faults.includes('cache-rewind')) return [];
    const repeats = repeatsIn(trial).filter(({ deletion }) => deletion.by && !deletion.collected);
    if (repeats.length === 0) return [];
    const usual = new Set((await trial.baseline()).once(repeatsIn).map(({ creation }) => creation.id));
    return repeats
      .filter(({ creation }) => !usual.has(creation.id))
      .map(({ creation }) => findingOf('fault-dependent', creation, `After ${describeFaults(faults)}`));
  },
};

/** Kubernetes clears it away when its time to live is over, and it was the only record that the work is done. */
export const endlessWork: Oracle = {
  kind: 'hot-loop',
  check: (trial) =>
    (trial.choices.length > 0 ? [] : trial.once(repeatsIn))
      .filter(({ deletion }) => hasOutlivedItsTime(deletion.before!, deletion.atMs))
      .filter(({ deletion, creation }) => creation.atMs - deletion.atMs <= ANSWER_MS)
      .filter(({ deletion, creation }) => deletion.by?.key !== creation.by?.key)
      .map(({ creation }) => findingOf('hot-loop', creation, 'Each time that its time to live is over')),
};

function findingOf(kind: DivergenceKind, creation: Write, when: string): Finding {
  const object = refOf(creation.after!);
  return {
    kind,
    cause: 'repeated',
    severity: 'error',
    subject: creation.by?.key?.ref,
    triggerKind: creation.kind,
    trigger: triggerOf(creation.event),
    changes: [{ object, path: '', expected: null, actual: 'present' }],
    fromMs: creation.atMs,
    summarize: (subjects) =>
      `${when}, reconciling ${subjects} runs ${formatRef(object)} again, although it had succeeded.`,
  };
}

function repeatsIn({ seen }: Trial): Repeat[] {
  const deletions = new Map<string, Write>();
  const repeats: Repeat[] = [];
  for (const write of seen.writes) {
    if (!write.after && hasSucceeded(write.before)) deletions.set(write.id, write);
    const deletion = deletions.get(write.id);
    if (deletion && isOwnCreation(write) && isSameWork(deletion.before!, write.after!))
      repeats.push({ deletion, creation: write });
  }
  return uniqueBy(repeats, ({ creation }) => creation.id);
}

function isSameWork(one: KubeObject, other: KubeObject): boolean {
  const containersOf = ({ spec }: KubeObject): unknown => (spec?.template?.spec ?? spec)?.containers;
  return (
    equal(containersOf(one), containersOf(other)) && equal(one.metadata.ownerReferences, other.metadata.ownerReferences)
  );
}
