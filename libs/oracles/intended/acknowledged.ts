import { refId } from '#kube';
import { isTime } from '#trial';
import { pastOf } from '../final-state/past.js';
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
  const { kind, baseline, actual } = comparing;
  const { key } = difference;
  const statuses = others.filter(
    (other) =>
      other !== difference && refId(other.ref) === key.id && isStatus(other.path) && isStatement(other, difference),
  );
  if (kind !== 'history-dependent' || statuses.length === 0) return undefined;
  const turn = await pastOf(baseline).turningPoint(difference, comparing);
  if (!turn || actual.lastWrite(difference)?.event === turn.event) return undefined;
  const said = statuses.filter((status) => actual.writesOf(status).some(({ by, event }) => by && event === turn.event));
  if (!said[0]) return undefined;
  const isAlongside = (other: Blamed): boolean => other.stableId === difference.stableId && other.stableId !== key.id;
  return {
    covered: [difference, ...said, ...others.filter(isAlongside)],
    explanation: perhaps(`the ${key.ref.kind}'s ${said[0].path} says so`),
  };
}

/** A time, a count or a copy of the stale value shows no knowledge that it is stale. */
function isStatement({ after }: Blamed, stale: Blamed): boolean {
  if (after === undefined || typeof after === 'number' || isTime(after)) return false;
  const words = ` ${JSON.stringify(after).replace(/\W+/g, ' ')} `;
  const quotes = (value: unknown): boolean =>
    value !== undefined && words.includes(` ${JSON.stringify(value).replace(/\W+/g, ' ').trim()} `);
  return isLeftOver(stale) ? !quotes(stale.ref.name) : !quotes(stale.after) || quotes(stale.before);
}
