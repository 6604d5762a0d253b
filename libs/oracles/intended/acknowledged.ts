import { equal, refId } from '#kube';
import { isTime } from '#trial';
import type { FinalState } from '../final-state/final-state.js';
import { pastOf } from '../final-state/past.js';
import { fieldsWritten } from '../writes.js';
import { isStatus } from './conventions.js';
import { isLeftOver, perhaps, type Blamed, type Comparing, type Explanation } from './excuse.js';

/**
 * The reconciler knows, and says so: at the very event that a field failed to follow, the status of its key changed to
 * something that no run from scratch has. Gives the explanation for both, and for the rest of that object.
 */
export async function acknowledged(
  difference: Blamed,
  others: readonly Blamed[],
  comparing: Comparing,
): Promise<{ covered: Blamed[]; explanation: Explanation } | undefined> {
  const { kind, actual } = comparing;
  const { key } = difference;
  const statuses = others.filter(
    (other) =>
      other !== difference && refId(other.ref) === key.id && isStatus(other.path) && isStatement(other, difference),
  );
  if (kind !== 'history-dependent' || statuses.length === 0) return undefined;
  const refusals = statuses.filter((status) => isRefusal(status, difference, actual));
  const said = refusals.length > 0 ? refusals : await saidAtTurn(statuses, difference, comparing);
  if (!said[0]) return undefined;
  const isAlongside = (other: Blamed): boolean => other.stableId === difference.stableId && other.stableId !== key.id;
  const fallbacks = refusals.length > 0 ? others.filter(({ after }) => equal(after, difference.after)) : [];
  return {
    covered: [difference, ...said, ...fallbacks, ...others.filter(isAlongside)],
    explanation: perhaps(`the ${key.ref.kind}'s ${said[0].path} says so`),
  };
}

async function saidAtTurn(statuses: readonly Blamed[], stale: Blamed, comparing: Comparing): Promise<Blamed[]> {
  const { baseline, actual } = comparing;
  const turn = await pastOf(baseline).turningPoint(stale, comparing);
  if (!turn || actual.lastWrite(stale)?.event === turn.event) return [];
  return statuses.filter((status) => actual.writesOf(status).some(({ by, event }) => by && event === turn.event));
}

/** A rollback: with no new spec, one reconcile takes the wanted value back, and names it in the status. */
function isRefusal(status: Blamed, stale: Blamed, actual: FinalState): boolean {
  const write = actual.lastWrite(stale);
  if (!write?.by || write.by !== actual.lastWrite(status)?.by || !quotes(status.after, stale.before)) return false;
  const isTakenBack = fieldsWritten(write, actual.seen).some(
    ({ path, before }) => path === stale.path && equal(before, stale.before),
  );
  return isTakenBack && write.event !== actual.lastEdit(stale.key.id)?.event;
}

/** A time, a count or a copy of the stale value shows no knowledge that it is stale. */
function isStatement({ after }: Blamed, stale: Blamed): boolean {
  if (after === undefined || typeof after === 'number' || isTime(after)) return false;
  return isLeftOver(stale)
    ? !quotes(after, stale.ref.name)
    : !quotes(after, stale.after) || quotes(after, stale.before);
}

function quotes(statement: unknown, value: unknown): boolean {
  const wordsOf = (text: unknown): string => ` ${JSON.stringify(text).replace(/\W+/g, ' ').trim()} `;
  return value !== undefined && wordsOf(statement).includes(wordsOf(value));
}
