// A reconciler that counts its children in a lagging cache makes too many. That does harm if the wrong ones then go.
import { formatRef, refOf } from '#kube';
import { countBy, isMereLag, isOwnCreation, perturbationsOf, signatureOf, type Write } from '#trial';
import { describeFaults } from './final-state/state-difference.js';
import { triggerOf, type Finding } from './finding.js';
import { HARD_TO_REPLACE, hasRunToCompletion } from './intended/conventions.js';
import type { Oracle, Trial } from './oracle.js';
import { isDeletion, isOwnDeletion, wasEstablished } from './writes.js';

/** Which of them goes may depend on their generated names, so a trial with one lag and nothing else tries others. */
const OTHER_NAMES = 16;

export const crowdedOut: Oracle = {
  kind: 'destructive',
  async check(trial) {
    const faults = perturbationsOf(trial.choices);
    // After a restart or a lost answer, even Kubernetes' own controllers make one too many.
    if (!faults.includes('stale-cache') || !isMereLag(faults)) return [];
    if (!trial.seen.writes.some(isCulling)) return [];
    const surplus = surplusOf(trial, await trial.baseline());
    const mostVariants = trial.abilities.has('deterministic') && trial.choices.length === 1 ? OTHER_NAMES : 0;
    for (let variant = 0; surplus.size > 0 && variant <= mostVariants; variant++) {
      const { seen } = variant === 0 ? trial : await trial.again({ variant });
      const culled = seen.writes.filter((write) => isCulling(write) && surplus.has(familyOf(write)));
      const victim = culled.map(dependentOf).find(Boolean) ?? culled.find((write) => wasEstablished(write, seen));
      if (victim) return [findingOf(victim, culled[0]!, describeFaults(faults))];
    }
    return [];
  },
};

/** Those of which the trial makes more than the baseline, which deletes none. */
function surplusOf(trial: Trial, baseline: Trial): Set<string> {
  const [made, usual] = [trial.once(creationCounts), baseline.once(creationCounts)];
  const culled = new Set(baseline.seen.writes.filter(isCulling).map(familyOf));
  return new Set(Object.keys(made).filter((family) => made[family]! > (usual[family] ?? 0) && !culled.has(family)));
}

function creationCounts({ seen }: Trial): Record<string, number> {
  return countBy(seen.writes.filter(isOwnCreation), familyOf);
}

/** Objects with generated names that differ in nothing else are one family. */
function familyOf({ before, after }: Write): string {
  const { metadata, ...rest } = (before ?? after)!;
  // A UID among the labels would differ from run to run.
  return signatureOf({ ...rest, metadata: { ...metadata, labels: undefined } });
}

function isCulling(write: Write): boolean {
  return isOwnDeletion(write) && !!write.before?.metadata.generateName && !hasRunToCompletion(write.before);
}

/** However new the object is, it may take along something that is hard to replace. */
function dependentOf({ by, before }: Write): Write | undefined {
  const isOwned = (object: Write['before']): boolean =>
    object?.metadata.ownerReferences?.some(({ uid }) => uid === before?.metadata.uid) ?? false;
  return by?.writes.find((write) => isDeletion(write) && HARD_TO_REPLACE.has(write.kind) && isOwned(write.before));
}

function findingOf(victim: Write, culled: Write, faults: string): Finding {
  const object = refOf(victim.before!);
  return {
    kind: 'destructive',
    cause: 'surplus',
    severity: victim.kind === 'Pod' || HARD_TO_REPLACE.has(victim.kind) ? 'error' : 'warning',
    subject: victim.by?.key?.ref,
    triggerKind: victim.kind,
    trigger: triggerOf(victim.event),
    changes: [{ object, path: '', expected: 'present', actual: null }],
    fromMs: victim.atMs,
    summarize: (subjects) =>
      `After ${faults}, reconciling ${subjects} makes too many ${culled.before!.kind} objects, and then deletes one that ` +
      `${victim.collected ? 'takes along' : 'was there before, such as'} ${formatRef(object)}.`,
  };
}
