import { isMap, refId, type ObjectRef } from '#kube';
import { objectOf, type Entry } from '#runtime';
import { historyOf, type Run } from '../run.js';
import type { Excuse } from './suspect.js';

const KEEPING_FIELD = /historyLimit|^(retain|retention|keep(?!alive)|preserve)/i;
const KEEPING_POLICY = /^(Retain|Orphan|Keep)$/i;

/** Old revisions and volumes are often kept on purpose. */
export const retained: Excuse = ({ path, before, writer, ref }, { kind, expected, actual }) => {
  if (path !== '' || kind === 'order-dependent' || (kind === 'history-dependent' && before !== undefined))
    return undefined;
  const key = writer.item!.ref;
  const parent = historyOf(actual, refId(key)).at(-1);
  if (before === undefined && parent && asksToKeep(objectOf(parent)['spec']))
    return `the ${key.kind} asks for things to be kept`;
  return [expected, actual].some((run) => rotates(run, key, ref.kind))
    ? 'the oldest goes when a new one is made'
    : undefined;
};

/** Whether the key, on making an object of the kind, has deleted its oldest and left one that an earlier event brought. */
function rotates({ world }: Run, key: ObjectRef, kind: string): boolean {
  let kept: Entry[] = [];
  for (const entry of world.journal) {
    if (objectOf(entry).kind !== kind || !entry.by?.item || refId(entry.by.item.ref) !== refId(key)) continue;
    if (!entry.before) kept.push(entry);
    if (entry.after) continue;
    const [oldest, next] = kept;
    if (
      oldest?.id === entry.id &&
      kept.at(-1)!.origin === entry.origin &&
      next &&
      next.origin !== entry.origin &&
      next.origin !== oldest.origin
    )
      return true;
    kept = kept.filter(({ id }) => id !== entry.id);
  }
  return false;
}

function asksToKeep(spec: unknown): boolean {
  if (!isMap(spec)) return false;
  return Object.entries(spec).some(
    ([name, value]) =>
      (KEEPING_FIELD.test(name) && (value === true || Number(value) > 0)) ||
      (/policy$/i.test(name) && KEEPING_POLICY.test(String(value))) ||
      asksToKeep(value),
  );
}
