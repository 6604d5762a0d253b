import { equal, getField, isMap, type JsonMap, type KubeObject } from '#kube';
import { listOf, mapOf, textOf } from '../formats/format.js';
import { parseJson } from '../syntax/syntax.js';

const managersOf = (object: KubeObject): JsonMap[] => listOf(object.metadata.managedFields).map(mapOf);

/** The manager that most likely made the object: the one that owns most of it, status and finalizers aside. */
export function mainManager(object: KubeObject): string | undefined {
  return best(managersOf(object), (entry) => {
    const fields = mapOf(entry.fieldsV1);
    const metadata = mapOf(fields['f:metadata']);
    const made = ['f:generateName', 'f:ownerReferences'].some((field) => field in metadata);
    const lastApplied = 'f:kubectl.kubernetes.io/last-applied-configuration' in mapOf(metadata['f:annotations']);
    const owned = countLeaves({ ...fields, 'f:status': undefined, 'f:metadata': undefined });
    // Whoever came later and added an owner did not make the object, unless they also filled it.
    return entry.subresource
      ? 0.1
      : 1 + countLeaves(metadata['f:labels']) / 4 + owned * (made || lastApplied ? 4 : 1) + (lastApplied ? 100 : 0);
  });
}

/** The manager that owns the fields that changed. Nobody owns what was removed, so then its last owner is taken. */
export function changingManager(before: KubeObject, after: KubeObject): string | undefined {
  const earlier = managersOf(before);
  const isTouched = (entry: JsonMap): boolean =>
    !earlier.some(
      (old) => old.manager === entry.manager && old.subresource === entry.subresource && old.time === entry.time,
    );
  return (
    best(managersOf(after), (entry) => countChanges(entry.fieldsV1, before, after) + (isTouched(entry) ? 1000 : 0)) ??
    best(earlier, (entry) => countChanges(entry.fieldsV1, before, after))
  );
}

/** Whether the manager's own entry shows the write. One that only removes fields leaves no such trace. */
export function hasWritten(manager: string | undefined, before: KubeObject, after: KubeObject): boolean {
  const timesIn = (object: KubeObject): unknown[] =>
    managersOf(object).flatMap((entry) => (entry.manager === manager ? [entry.time] : []));
  const earlier = timesIn(before);
  return timesIn(after).some((time) => !earlier.includes(time));
}

function best(entries: JsonMap[], scoreOf: (entry: JsonMap) => number): string | undefined {
  const scored = entries.map((entry) => ({ manager: textOf(entry.manager), score: scoreOf(entry) }));
  return scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score)[0]?.manager;
}

function countLeaves(fields: unknown): number {
  if (!isMap(fields)) return 0;
  return Object.values(fields).reduce<number>((sum, child) => sum + (child ? countLeaves(child) || 1 : 0), 0);
}

/** How many of the fields in a `fieldsV1` set differ. */
function countChanges(fields: unknown, before: unknown, after: unknown): number {
  let count = 0;
  for (const [step, children] of Object.entries(mapOf(fields))) {
    if (step === '.') continue;
    const [old, current] = [follow(before, step), follow(after, step)];
    if (equal(old, current)) continue;
    count += Object.keys(mapOf(children)).length > 0 ? countChanges(children, old, current) : 1;
  }
  return count;
}

function follow(value: unknown, step: string): unknown {
  if (step.startsWith('f:')) return getField(mapOf(value), step.slice(2));
  const wanted = parseJson(step.slice(2));
  if (step.startsWith('i:')) return listOf(value)[Number(wanted)];
  if (step.startsWith('v:')) return listOf(value).find((item) => equal(item, wanted));
  return listOf(value).find((item) =>
    Object.entries(mapOf(wanted)).every(([key, part]) => getField(mapOf(item), key) === part),
  );
}
