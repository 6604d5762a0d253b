// A container reads its environment once. The objects may all be right, and the Pods still run with an old value.
import { childPath, formatRef, idOf, refOf, type FieldDiff } from '#kube';
import { groupBy, objectOf, type Invocation, type Observation, type QueueKey, type Write } from '#trial';
import { shapeOf, triggerOf, type Finding } from './finding.js';
import { environmentOf, isInPodTemplate } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle } from './oracle.js';
import { ANSWER_MS, fieldsWritten, isOwnDeletion } from './writes.js';

export const notRestarted: Oracle = {
  kind: 'history-dependent',
  name: 'values that Pods read once',
  check: (trial) => (isLoopFreeBaseline(trial) ? findOldValues(trial.seen) : []),
};

function findOldValues(seen: Observation): Finding[] {
  const own = seen.writes.filter(({ by }) => by);
  const updates = seen.writes.filter(
    ({ kind, before, after }) => before && after && ['Secret', 'ConfigMap'].includes(kind),
  );
  if (updates.length === 0) return [];
  const updatesById = new Map(groupBy(updates, ({ id }) => id).map((writes) => [writes[0]!.id, writes]));
  const workloads = new Map(own.map((write) => [write.id, write]));
  return [...workloads].flatMap(([id, last]) => {
    const { metadata, ...type } = objectOf(last);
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
      const reconcile = update.by ?? answerTo(update, last.by!.key, seen);
      return reconcile ? findingOf(update, reconcile, replacedBy(update)!, formatRef(refOf(workload))) : [];
    });
  });
}

/** A user's Secret or ConfigMap is the user's to roll out, unless the reconciler shows that it has taken note. */
function answerTo(edit: Write, key: QueueKey | undefined, { writes }: Observation): Invocation | undefined {
  const answer = writes.slice(edit.position).find(({ by }) => by && by.key === key);
  if (!answer || answer.event !== edit.event) return undefined;
  return answer.atMs - edit.atMs <= ANSWER_MS ? answer.by : undefined;
}

/** In the same reconcile or later, anybody made the workload or changed its template, or the reconciler stopped a Pod. */
function mayHaveRestarted(workloadId: string, update: Write, seen: Observation): boolean {
  const isRollout = (write: Write): boolean =>
    write.id === workloadId && (!write.before || fieldsWritten(write, seen).some(isInPodTemplate));
  return seen.writes
    .slice((update.by?.writes[0] ?? update).position)
    .some((write) => isRollout(write) || (write.kind === 'Pod' && isOwnDeletion(write)));
}

function findingOf(
  update: Write,
  reconcile: Invocation,
  { path, before, after }: FieldDiff,
  workload: string,
): Finding {
  const object = refOf(update.after!);
  return {
    kind: 'history-dependent',
    cause: 'not-restarted',
    severity: update.by ? 'error' : 'warning',
    subject: reconcile.key?.ref,
    triggerKind: update.kind,
    trigger: triggerOf(update.event),
    changes: [{ object, path, expected: after ?? null, actual: before }],
    marks: [shapeOf(object.kind, path)],
    fromMs: update.atMs,
    summarize: (subjects) =>
      `Reconciling ${subjects} ${update.by ? 'changes' : 'takes note of a change to'} ${path} of ${formatRef(object)}. The Pods of ${workload} have the old value ` +
      'in their environment, and nothing restarts them.',
  };
}
