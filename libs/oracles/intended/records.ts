import { isMap } from '#kube';
import type { Difference } from '../state/compare-states.js';

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d|^\d{10}(\d{3})?$/;
const LOG_NAME = /(history|previous|past|events|log|revisions|transitions|attempts)\w*$/i;

export function isTime(value: unknown): boolean {
  return (typeof value === 'string' || typeof value === 'number') && TIME.test(String(value));
}

/** Status and annotations are where a reconciler notes what has happened. A list of anything else only grew stale. */
export function mayBeRecord({ path, after }: Difference): boolean {
  return /^status\b|\bannotations\b/.test(path) && (!Array.isArray(after) || LOG_NAME.test(path) || isCleared(after));
}

/** A time, a count, or a condition that has been put back to False: nothing that could be stale. */
export function isCounter({ before, after }: Difference): boolean {
  const hasRisen = typeof after !== 'object' && typeof after !== 'boolean' && Number(after) > Number(before ?? 0);
  return isTime(after) || hasRisen || (before === undefined && isCleared(after));
}

/** What a passing failure rightly leaves behind, on whichever side had it. */
export function isLeftByFailure(difference: Difference): boolean {
  const { before, after, path } = difference;
  if (!mayBeRecord(difference)) return false;
  if (after === undefined) return isCleared(before);
  if (isTime(before) && isTime(after)) return String(after) > String(before) || path.endsWith('lastTransitionTime');
  return (before === undefined || (before === 0 && /fail|err|retr|attempt/i.test(path))) && isCounter(difference);
}

function isCleared(value: unknown): boolean {
  return [value]
    .flat()
    .every((condition) => isMap(condition) && 'type' in condition && condition['status'] === 'False');
}
