import { formatRef, refOf } from '#kube';
import { objectOf, uniqueBy, type Loop, type Observation, type Write } from '#trial';
import { triggerOf, type FieldChange, type Finding } from './finding.js';
import type { Oracle } from './oracle.js';
import { alsoWhenRestarted } from './restart.js';
import { fieldsChanged } from './state/compare-states.js';

const WRITES_PER_KEY = 10;

export const hotLoop: Oracle = {
  kind: 'hot-loop',
  check: (trial) => alsoWhenRestarted(trial, (seen) => seen.loops.flatMap((loop) => findingsOf(loop, seen))),
};

function findingsOf(loop: Loop, seen: Observation): Finding[] {
  const writers = loop.writes.flatMap(({ by }) => by?.key ?? []);
  const keys = loop.keys.length > 0 ? loop.keys : uniqueBy(writers, (key) => key);
  const recent = loop.writes.slice(-WRITES_PER_KEY * keys.length).filter(({ by }) => by?.key && keys.includes(by.key));
  const contested = recent.findLast((write) =>
    loop.writes.some(({ id, by }) => id === write.id && by?.key !== write.by?.key),
  );
  const [subjectKind] = recent.map(({ kind }) => kind).sort();
  return keys.flatMap((key): Finding[] => {
    const write = recent.findLast(({ by }) => by?.key === key) ?? recent.at(-1);
    if (!write) return [];
    const object = formatRef(refOf(objectOf(contested ?? write)));
    return [
      {
        kind: 'hot-loop',
        cause: contested ? 'fighting' : 'self-triggering',
        severity: 'error',
        subject: key.ref,
        subjectKind,
        trigger: triggerOf(write.event),
        changes: changesOf(write, seen),
        fromMs: write.atMs,
        shownBy: write.event,
        summarize: (subjects) =>
          contested
            ? `The reconciles of ${subjects} undo each other's writes to ${object} without end.`
            : `Reconciling ${subjects} never ends: each run writes ${object}, which starts the next.`,
      },
    ];
  });
}

function changesOf(write: Write, { final }: Observation): FieldChange[] {
  const { before, after } = write;
  const object = refOf(objectOf(write));
  if (!before || !after)
    return [{ object, path: '', expected: before ? 'present' : null, actual: after ? 'present' : null }];
  const fields = fieldsChanged(before, after, final.kindOf(object)?.schema);
  return fields.map((field) => ({
    object,
    path: field.path,
    expected: field.before ?? null,
    actual: field.after ?? null,
  }));
}
