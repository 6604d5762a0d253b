// A log holds only so many turns of a fight with one of Kubernetes' own controllers, which never gives up.
import { equal, formatRef, refOf, type FieldDiff } from '#kube';
import { groupBy, isControlPlane, type Observation, type Write } from '#trial';
import { triggerOfWrite, type Finding } from './finding.js';
import { isStatus } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle } from './oracle.js';
import { fieldsWritten } from './writes.js';

/** One may be a reconciler that takes its field back for good. */
const FEWEST_TURNS = 2;

interface Turn {
  edit: Write;
  undoing: Write;
  field: FieldDiff;
}

export const controlPlaneFight: Oracle = {
  kind: 'hot-loop',
  check(trial) {
    if (!isLoopFreeBaseline(trial)) return [];
    const { seen } = trial;
    return groupBy(turnsIn(seen), ({ edit, field }) => `${edit.id} ${field.path}`)
      .filter(({ length }) => length >= FEWEST_TURNS)
      .map((turns) => findingOf(turns.at(-1)!));
  },
};

/** The edits by the control plane that the reconciler's very next write to the object puts back. */
function turnsIn(seen: Observation): Turn[] {
  const edits = new Map<string, Write>();
  const turns: Turn[] = [];
  for (const write of seen.writes) {
    if (!write.by && !write.byStandIn && isControlPlane(write.event?.actor)) edits.set(write.id, write);
    const edit = write.by && edits.get(write.id);
    if (!edit) continue;
    edits.delete(write.id);
    if (edit.event !== write.event) continue;
    const written = fieldsWritten(write, seen);
    for (const field of fieldsWritten(edit, seen)) {
      const isUndone = written.some(({ path, after }) => path === field.path && equal(after, field.before));
      if (isUndone && !isStatus(field.path)) turns.push({ edit, undoing: write, field });
    }
  }
  return turns;
}

function findingOf({ edit, undoing, field }: Turn): Finding {
  const object = refOf(edit.after!);
  return {
    kind: 'hot-loop',
    cause: 'fighting',
    severity: 'error',
    subject: undoing.by?.key?.ref,
    subjectKind: edit.kind,
    trigger: triggerOfWrite(edit),
    changes: [{ object, path: field.path, expected: field.after ?? null, actual: field.before ?? null }],
    fromMs: undoing.atMs,
    summarize: (subjects) =>
      `Each time that ${edit.event?.actor} sets ${field.path} of ${formatRef(object)}, reconciling ${subjects} puts it back.`,
  };
}
