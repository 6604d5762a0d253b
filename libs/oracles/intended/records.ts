// Notes of what has happened, which no run from scratch can have.
import { isTime } from '#trial';
import { pastOf } from '../final-state/past.js';
import type { FinalState } from '../final-state/final-state.js';
import type { Difference } from '../state/compare-states.js';
import { isCondition, isPlaceForNotes, isTransitionTime } from './conventions.js';
import { certainly, perhaps, type Excuse } from './excuse.js';

const RECORD = 'it records what happened';

/** A stale value was right when it was written. One that differed from scratch even then is not stale. */
export const record: Excuse = async (difference, { kind, baseline, actual }) => {
  const { path, before, after } = difference;
  if (kind !== 'history-dependent' || after === undefined || !isPlaceForNotes(path)) return undefined;
  // A list must show that it is bounded, since a leak is written in just the same way.
  if (Array.isArray(after) && !isCondition(after)) return undefined;
  const written = actual.lastWrite(difference);
  if (!written?.by || !(await pastOf(baseline).differedAfter(written.event, difference))) return undefined;
  const cannotBeStale = isTime(after) || (before === undefined && isCondition(after, 'False'));
  return cannotBeStale ? certainly(RECORD) : perhaps(RECORD);
};

/** What a passing failure rightly leaves behind, on whichever side had it: a time, a count, or a cleared condition. */
export function isLeftByFailure(difference: Difference, actual: FinalState): boolean {
  const { before, after, path } = difference;
  if (!isPlaceForNotes(path)) return false;
  if (after === undefined) return isCondition(before, 'False');
  if (isTime(before) && isTime(after)) return String(after) > String(before) || isTransitionTime(difference);
  const hasRisen = typeof after !== 'object' && typeof after !== 'boolean' && Number(after) > Number(before ?? 0);
  if (before === undefined) return isTime(after) || hasRisen || isCondition(after, 'False');
  return hasRisen && (actual.lastWrite(difference)?.by?.requests.some(({ error }) => error) ?? false);
}

/** A copy of its own object's generation, whatever the field is called. */
export const generationCopy: Excuse = ({ key, path, before, after }, { expected, actual }) => {
  const isCopy = (value: unknown, side: FinalState): boolean =>
    String(value) === String(side.objectOf(key)?.metadata.generation);
  if (before === undefined || !isPlaceForNotes(path) || !isCopy(before, expected) || !isCopy(after, actual))
    return undefined;
  return actual.lastWrite({ stableId: key.id, path, ref: key.ref, before, after })?.event ===
    actual.lastEdit(key.id)?.event
    ? certainly('it is the generation')
    : undefined;
};
