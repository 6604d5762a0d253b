// In a long history most keys have no past: they ran once, on inputs that never changed again. From scratch they would
// do the same, so they are not run, and what they made is there from the start.
import { isWorthSlicing, type QueueKey } from '#trial';
import { findMisses } from '../missed-reconcile.js';
import { seesInside } from '../oracle.js';
import type { FinalState } from './final-state.js';

/** Empty where a key may depend on more than its reads show. */
export async function uneventfulKeys(history: FinalState): Promise<Set<QueueKey>> {
  const { trial, seen } = history;
  const hasHiddenInputs = !seesInside(trial) || seen.end.remembers || seen.writes.some(({ byStandIn }) => byStandIn);
  if (hasHiddenInputs || !isWorthSlicing(trial.seen.schedule)) return new Set();
  const keys = new Set(seen.latest.keys());
  for (const { key, event } of seen.reconciles) if (event !== seen.latest.get(key)?.event) keys.delete(key);
  for (const key of [...(await trial.once(findMisses)).probed, ...seen.retrying]) keys.delete(key);
  // What two keys wrote cannot be there for one and gone for the other, and an edit of a child is applied again.
  for (const id of history.state.refs.keys()) {
    const writes = history.writesTo(id);
    const first = writes.findIndex(({ by }) => by);
    if (writes.every(({ by }, index) => index < first || by?.key === writes[first]?.by?.key)) continue;
    for (const { by } of writes) if (by?.key) keys.delete(by.key);
  }
  return keys;
}
