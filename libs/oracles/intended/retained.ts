import { isMap } from '#kube';
import { objectOf, type QueueKey, type Write } from '#trial';
import type { FinalState } from '../final-state/final-state.js';
import type { Excuse } from './excuse.js';

const KEEPING_FIELD = /historyLimit|^(retain|retention|keep(?!alive)|preserve)/i;
const KEEPING_POLICY = /^(Retain|Orphan|Keep)$/i;

/** Old revisions and volumes are often kept on purpose. */
export const retained: Excuse = ({ path, before, key, ref }, { kind, expected, actual }) => {
  if (path !== '' || kind === 'order-dependent' || (kind === 'history-dependent' && before !== undefined))
    return undefined;
  const parent = actual.writesTo(key.id).at(-1);
  if (before === undefined && parent && asksToKeep(objectOf(parent)['spec']))
    return `the ${key.ref.kind} asks for things to be kept`;
  return [expected, actual].some((side) => rotates(side, key, ref.kind))
    ? 'the oldest goes when a new one is made'
    : undefined;
};

/** Whether the key, on making an object of the kind, has deleted its oldest and left one that an earlier event brought. */
function rotates({ seen }: FinalState, key: QueueKey, kind: string): boolean {
  let kept: Write[] = [];
  for (const write of seen.writes) {
    if (objectOf(write).kind !== kind || write.by?.key?.id !== key.id) continue;
    if (!write.before) kept.push(write);
    if (write.after) continue;
    const [oldest, next] = kept;
    if (
      oldest?.id === write.id &&
      kept.at(-1)!.event === write.event &&
      next &&
      next.event !== write.event &&
      next.event !== oldest.event
    )
      return true;
    kept = kept.filter(({ id }) => id !== write.id);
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
