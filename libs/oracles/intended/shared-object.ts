import { perhaps, type Excuse } from './excuse.js';

/** What serves all keys, such as a routing table, may outlive the last of them. */
export const sharedObject: Excuse = ({ path, before, stableId }, { kind, actual }) => {
  if (kind !== 'history-dependent' || path !== '' || before !== undefined) return undefined;
  const writes = actual.writesTo(actual.state.realId(stableId)).filter(({ by }) => by?.key);
  if (new Set(writes.map(({ by }) => `${by?.key?.ref.kind} ${by?.key?.ref.name}`)).size > 1)
    return perhaps('several keys share it');
  const last = writes.at(-1);
  const key = last?.by?.key;
  if (!last?.before || !key) return undefined;
  const parent = actual.writesTo(key.id).findLast(({ position }) => position < last.position);
  const wasDeleted = parent && (!parent.after || parent.after.metadata.deletionTimestamp);
  return wasDeleted ? perhaps(`it was updated, not deleted, when the ${key.ref.kind} went`) : undefined;
};
