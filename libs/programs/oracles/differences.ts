import type { Cluster } from '#cluster';
import { isMap, refId, refOf, type ObjectRef } from '#kube';
import { compareStates, State, toChange, type Difference, type FieldChange } from '#oracles';
import { isChatter } from '../traffic.js';

const TIMESTAMP = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?( ?(Z|[+-]\d\d:?\d\d))?( [A-Z]{3,5})?( m=[+-][\d.]+)?/g;
const EPOCH_TIME = /\b(\d{10})(\d{3}){0,3}(\.\d+)?\b/g;
const DAY_SECONDS = 86_400;
const ANY_TIME = '<time>';

/** A difference together with the way that a report shows it. */
export interface Mismatch extends Difference {
  change: FieldChange;
}

/** A program reads the real clock, so no two of its runs agree on a time. */
function withoutTimes(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutTimes);
  if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, withoutTimes(field)]));
  if (typeof value !== 'string' && typeof value !== 'number') return value;
  const masked = String(value)
    .replace(TIMESTAMP, ANY_TIME)
    .replace(EPOCH_TIME, (whole, seconds: string) =>
      Math.abs(Number(seconds) - Date.now() / 1000) < DAY_SECONDS ? ANY_TIME : whole,
    );
  return masked === String(value) ? value : masked;
}

export function differsOnlyInTime({ before, after }: Pick<Difference, 'before' | 'after'>): boolean {
  const [one, other] = [before, after].map((value) => JSON.stringify(withoutTimes(value) ?? ANY_TIME));
  return one === other;
}

/** The same items in another order, in a list or in a text. */
export function isReordering({ reordered, before, after }: Difference): boolean {
  if (reordered) return true;
  if (typeof before !== 'string' || typeof after !== 'string') return false;
  const items = (text: string): string =>
    text
      .split(/[,;\n]/)
      .map((item) => item.trim())
      .sort()
      .join();
  return (
    items(before) === items(after) ||
    (!/[,;\n]/.test(before) && items(before.replaceAll(' ', ',')) === items(after.replaceAll(' ', ',')))
  );
}

/** How the objects with these ids differ. Every object takes part, since any may lend its name or address to another. */
export function mismatchesOf(expected: Cluster, actual: Cluster, ids: ReadonlySet<string>): Mismatch[] {
  if (ids.size === 0) return [];
  const refs = new Map<string, ObjectRef>();
  for (const ref of [...expected.all(), ...actual.all()].map(refOf)) {
    const id = refId(ref);
    if (!isChatter(id.slice(0, id.indexOf('/')))) refs.set(id, ref);
  }
  const [wanted, found] = [new State(expected, refs), new State(actual, refs)];
  return compareStates(wanted, found)
    .filter(({ stableId }) => ids.has(wanted.realId(stableId)) || ids.has(found.realId(stableId)))
    .filter((difference) => !differsOnlyInTime(difference))
    .map((difference) => ({ ...difference, change: toChange(difference, wanted, found) }));
}
