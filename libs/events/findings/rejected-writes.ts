import { formatRef, groupKind } from '#kube';
import { groupBy } from '../history/entry.js';
import { findingOf, roleOf, type Clue, type Detector } from './finding.js';

const MIN_REFUSALS = 3;
/** Races and back-pressure, which every healthy controller meets and retries. */
const PASSING_CODES = new Set([404, 409, 410, 429, 499, 503, 504]);
const PASSING_MESSAGES =
  /is being terminated|no new finalizers can be added|rejected our request due to an error in our request|test(ing value .*)? failed|Precondition failed|metadata\.uid: Invalid value|status unknown for quota|error looking up service account/;

/** One actor, refused again and again for one reason. */
export const findRejectedWrites: Detector = async ({ entries, select = (runs) => runs }) => {
  const refused = entries.filter(
    ({ refusal }) => refusal && !PASSING_CODES.has(refusal.code) && !PASSING_MESSAGES.test(refusal.message),
  );
  const groups = groupBy(refused, (entry) =>
    [entry.actor, groupKind(entry.ref), entry.refusal!.code, reasonOf(entry)].join('\n'),
  );
  return select([...groups.values()])
    .filter((group) => group.length >= MIN_REFUSALS)
    .map((group) => {
      const { actor = 'A client', ref, refusal } = group[0]!;
      const others = new Set(group.map(({ id }) => id)).size - 1;
      const target = formatRef(ref) + (others > 0 ? ` and ${others} more` : '');
      const reason = `${refusal!.code} ${refusal!.reason}${refusal!.message && `: ${refusal!.message}`}`;
      const summary = `${actor} was refused ${group.length} times writing ${target}, with ${reason}`;
      const signature = [roleOf(group[0]!.actor), String(refusal!.code), reasonOf(group[0]!)];
      return { ...findingOf('rejected-write', summary, group), entries: group, signature };
    });
};

/** Without the names and numbers that differ from one attempt to the next. */
function reasonOf({ refusal }: Clue): string {
  return refusal!.message.replace(/"[^"]*"|\d+/g, '');
}
