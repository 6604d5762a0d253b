import { formatRef, isMap, overlaps, refOf, type FieldDiff } from '#kube';
import { append, touches, type Observation, type Write } from '#trial';
import { shapeOf, triggerOfWrite, type Finding } from './finding.js';
import type { Oracle, Trial } from './oracle.js';
import { fieldsWritten } from './writes.js';

/** A write puts back what it read before somebody else changed it. The baseline, which read it afterwards, leaves it alone. */
export const lostUpdate: Oracle = {
  kind: 'lost-update',
  async check(trial) {
    if (trial.choices.length === 0) return [];
    const edits = new Map<string, Write[]>();
    const findings: Finding[] = [];
    const hasRivals = trial.seen.controllers.length > 1 && trial.abilities.has('sees-reads');
    for (const write of trial.seen.writes) {
      if (!write.before || !write.after) edits.delete(write.id);
      if (!write.before || !write.after || write.byStandIn) continue;
      for (const edit of write.by ? (edits.get(write.id) ?? []) : [])
        if (isSomebodyElses(edit, write) && mayHaveReadEarlier(write, edit, trial))
          findings.push(...(await undone(edit, write, trial)));
      if (!write.by || hasRivals) append(edits, write.id, write);
    }
    return findings;
  },
};

/** Another controller of the same operator is somebody else too. */
function isSomebodyElses(edit: Write, write: Write): boolean {
  return !edit.by || edit.by.key?.controller !== write.by?.key?.controller;
}

function mayHaveReadEarlier(write: Write, edit: Write, { abilities, choices }: Trial): boolean {
  // After a rewind it may as well have taken the old value from an old spec.
  if (!abilities.has('sees-reads')) return !choices.some(({ perturbation }) => perturbation === 'cache-rewind');
  return write.by!.reads.some((read) => read.position <= edit.position && touches(edit, read));
}

/** Writers share a list of names or of flat entries, such as finalizers or taints, item by item. */
function byItem(field: FieldDiff): FieldDiff[] {
  const [before, after] = [itemsOf(field.before), itemsOf(field.after)];
  if (!before || !after) return [field];
  const onlyIn = (one: Map<string, unknown>, other: Map<string, unknown>): [string, unknown][] =>
    [...one].filter(([name]) => !other.has(name));
  return [
    ...onlyIn(before, after).map(([name, item]) => ({
      path: `${field.path}[${name}]`,
      before: item,
      after: undefined,
    })),
    ...onlyIn(after, before).map(([name, item]) => ({
      path: `${field.path}[${name}]`,
      before: undefined,
      after: item,
    })),
  ];
}

function itemsOf(list: unknown = []): Map<string, unknown> | undefined {
  const isFlat = (item: unknown): boolean =>
    isMap(item) && Object.values(item).every((value) => typeof value !== 'object');
  if (!Array.isArray(list) || !list.every((item) => typeof item === 'string' || isFlat(item))) return undefined;
  const nameOf = (item: unknown): string =>
    isMap(item)
      ? Object.entries(item)
          .map((entry) => entry.join('='))
          .sort()
          .join()
      : String(item);
  return new Map(list.map((item) => [nameOf(item), item]));
}

async function undone(edit: Write, write: Write, trial: Trial): Promise<Finding[]> {
  const { seen } = trial;
  const object = refOf(edit.after!);
  const between = (before: Write['before'], after: Write['after']): FieldDiff[] =>
    fieldsWritten({ before, after }, seen).flatMap(byItem);
  const isAmong = (fields: FieldDiff[], path: string): boolean => fields.some((field) => overlaps(field.path, path));
  const written = between(write.before, write.after);
  const stillNew = between(edit.before, write.after);
  const reverted = between(edit.before, edit.after).filter(
    ({ path }) => isAmong(written, path) && !isAmong(stillNew, path),
  );
  if (reverted.length === 0) return [];

  const ownWritesAfter = ({ writes }: Observation, position: number): Write[] =>
    writes.slice(position + 1).filter(({ by, id }) => by && id === edit.id);
  const baseline = (await trial.baseline()).seen;
  const same = baseline.writes.find(
    ({ by, event, id }) => by?.key === edit.by?.key && event === edit.event && id === edit.id,
  );
  if (!same) return [];
  // The field is this controller's own if it writes it in the baseline too, and no loss if it is put right again.
  const afterwards = ownWritesAfter(seen, write.position);
  const settled = afterwards.findLast(({ event }) => event === write.event);
  const own = [...ownWritesAfter(baseline, same.position), ...afterwards.filter(({ event }) => event !== write.event)]
    .filter((later) => !isSomebodyElses(later, write))
    .flatMap(({ before, after }) => between(before, after))
    .concat(between(write.after, settled?.after));
  const lost = reverted.filter(({ path }) => !isAmong(own, path));
  if (!lost[0]) return [];
  const author = edit.by ? edit.by.key?.controller.name : edit.event?.actor;
  const whose = author ? `${author}'s` : "somebody else's";
  const what = `${whose} change to ${lost[0].path} of ${formatRef(object)}`;
  return [
    {
      kind: 'lost-update',
      cause: 'stale-write',
      severity: 'error',
      subject: write.by?.key?.ref,
      triggerKind: edit.kind,
      trigger: triggerOfWrite(edit),
      changes: lost.map(({ path, before, after }) => ({
        object,
        path,
        expected: after ?? null,
        actual: before ?? null,
      })),
      marks: lost.map(({ path }) => shapeOf(object.kind, path)),
      fromMs: write.atMs,
      summarize: (subjects) => `Reconciling ${subjects} undoes ${what}, by writing back what it had read earlier.`,
    },
  ];
}
