// A container reads its environment once. The objects may all be right, and the Pods still run with an old value.
import { childPath, formatRef, idOf, refOf, type FieldDiff } from '#kube';
import { groupBy, objectOf, type Observation, type Write } from '#trial';
import { shapeOf, triggerOf, type Finding } from './finding.js';
import { environmentOf, isInPodTemplate } from './intended/conventions.js';
import type { Oracle } from './oracle.js';
import { fieldsWritten, isOwnDeletion } from './writes.js';

export const notRestarted: Oracle = {
  kind: 'history-dependent',
  name: 'values that Pods read once',
  check: ({ seen, choices }) => (choices.length > 0 || seen.loops.length > 0 ? [] : findOldValues(seen)),
};

function findOldValues(seen: Observation): Finding[] {
  const own = seen.writes.filter(({ by }) => by);
  const updates = own.filter(({ kind, before, after }) => before && after && ['Secret', 'ConfigMap'].includes(kind));
  if (updates.length === 0) return [];
  const updatesById = new Map(groupBy(updates, ({ id }) => id).map((writes) => [writes[0]!.id, writes]));
  const workloads = new Map(own.map((write) => [write.id, objectOf(write)]));
  return [...workloads].flatMap(([id, { metadata, ...type }]) => {
    const workload = seen.final.get(type, metadata);
    if (!workload || workload['spec']?.replicas === 0) return [];
    return environmentOf(workload).flatMap(({ kind, name, key }) => {
      const source = idOf({ apiVersion: 'v1', kind }, { namespace: metadata.namespace, name });
      const replacedBy = (write: Write): FieldDiff | undefined =>
        fieldsWritten(write, seen).find(
          ({ path, before }) => before !== undefined && (key ? path === childPath('data', key) : /^data\b/.test(path)),
        );
      const update = updatesById.get(source)?.findLast(replacedBy);
      if (!update || mayHaveRestarted(id, update, seen)) return [];
      return findingOf(update, replacedBy(update)!, formatRef(refOf(workload)));
    });
  });
}

/** In the same reconcile or later, anybody made the workload or changed its template, or the reconciler stopped a Pod. */
function mayHaveRestarted(workloadId: string, update: Write, seen: Observation): boolean {
  const isRollout = (write: Write): boolean =>
    write.id === workloadId && (!write.before || fieldsWritten(write, seen).some(isInPodTemplate));
  return seen.writes
    .slice(update.by!.writes[0]!.position)
    .some((write) => isRollout(write) || (write.kind === 'Pod' && isOwnDeletion(write)));
}

function findingOf(update: Write, { path, before, after }: FieldDiff, workload: string): Finding {
  const object = refOf(update.after!);
  return {
    kind: 'history-dependent',
    cause: 'not-restarted',
    // Something else may restart them.
    severity: 'warning',
    subject: update.by?.key?.ref,
    triggerKind: update.kind,
    trigger: triggerOf(update.event),
    changes: [{ object, path, expected: after ?? null, actual: before }],
    marks: [shapeOf(object.kind, path)],
    fromMs: update.atMs,
    summarize: (subjects) =>
      `Reconciling ${subjects} changes ${path} of ${formatRef(object)}. The Pods of ${workload} have the old value ` +
      'in their environment, and nothing restarts them.',
  };
}
