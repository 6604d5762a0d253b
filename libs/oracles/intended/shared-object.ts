import { refId } from '#kube';
import { historyOf } from '../run.js';
import type { Excuse } from './suspect.js';

/** What serves all keys, such as a routing table, may outlive the last of them. */
export const sharedObject: Excuse = ({ path, before, stableId }, { kind, actual }) => {
  if (kind !== 'history-dependent' || path !== '' || before !== undefined) return undefined;
  const id = actual.state.realId(stableId);
  const writes = historyOf(actual, id).filter(({ by }) => by?.item);
  if (new Set(writes.map(({ by }) => `${by!.item!.ref.kind} ${by!.item!.key.name}`)).size > 1)
    return 'several keys share it';
  const last = writes.at(-1);
  if (!last?.before) return undefined;
  const parent = historyOf(actual, refId(last.by!.item!.ref)).findLast(({ position }) => position < last.position);
  const wasDeleted = parent && (!parent.after || parent.after.metadata.deletionTimestamp);
  return wasDeleted ? `it was updated, not deleted, when the ${last.by!.item!.ref.kind} went` : undefined;
};
