import { formatRef, refOf } from '#kube';
import { groupBy, objectOf, uniqueBy, type Loop, type Observation, type Write } from '#trial';
import { triggerOf, type FieldChange, type Finding } from './finding.js';
import type { Oracle } from './oracle.js';
import { alsoWhenRestarted } from './restart.js';
import { fieldsChanged } from './state/compare-states.js';

const WRITES_PER_KEY = 10;
const MANY_REWRITES = 6;

export const hotLoop: Oracle = {
  kind: 'hot-loop',
  async check(trial) {
    const endless = await alsoWhenRestarted(trial, (seen) => seen.loops.flatMap((loop) => findingsOf(loop, seen)));
    const mayLag = trial.choices.some(({ perturbation }) => perturbation !== 'list-order');
    return endless.length > 0 || mayLag ? endless : endedByChance(trial.seen);
  },
};

/** One key rewrites one field again and again with no new input, and not on its way to anywhere. */
function endedByChance(seen: Observation): Finding[] {
  const { checkpoints, writes, beginning } = seen;
  return checkpoints.flatMap(({ position }, index) => {
    const from = (checkpoints[index - 1] ?? beginning).position;
    if (position - from < MANY_REWRITES) return [];
    const updates = writes.slice(from, position).filter(({ by, before, after }) => by?.key && before && after);
    return groupBy(updates, ({ by, id }) => `${by?.key?.id} ${id}`).flatMap((rewrites) => {
      const runs = uniqueBy(rewrites, ({ by }) => by);
      const isAlone = writes
        .slice(runs[0]!.position, runs.at(-1)!.position)
        .every(({ by }) => by?.key === runs[0]!.by?.key);
      if (runs.length < MANY_REWRITES || !isAlone || !isAimless(runs, seen)) return [];
      return findingsOf({ keys: [], writes: runs }, seen).map((finding): Finding => ({
        ...finding,
        severity: 'warning',
        summarize: (subjects) =>
          `Reconciling ${subjects} rewrote ${formatRef(refOf(objectOf(runs[0]!)))} ${runs.length} times in a row, and stopped only by chance.`,
      }));
    });
  });
}

function isAimless(rewrites: Write[], seen: Observation): boolean {
  const changes = rewrites.map((write) => changesOf(write, seen));
  const path = changes
    .at(-1)
    ?.find((field) => changes.slice(1).every((others) => others.some((other) => other.path === field.path)))?.path;
  if (path === undefined) return false;
  const contents = new Set(changes.map((fields) => JSON.stringify(fields.map(({ actual }) => actual))));
  return contents.size < rewrites.length || rewrites.slice(1).every(({ by }) => by?.drewRandom);
}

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
  const changed = fieldsChanged(before, after, final.kindOf(object)?.schema);
  // A new order of a keyed list means nothing, yet it is a write.
  const fields = changed.length > 0 ? changed : fieldsChanged(before, after, undefined);
  return fields.map((field) => ({
    object,
    path: field.path,
    expected: field.before ?? null,
    actual: field.after ?? null,
  }));
}
