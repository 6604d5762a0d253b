import type { Cluster } from '#cluster';
import { refId, refOf, type ObjectRef } from '#kube';
import { compareStates, State, toChange, type Difference, type FieldChange } from '#oracles';
import { differsOnlyInTime } from '../times.js';
import { isChatter } from '../traffic.js';

/** A difference together with the way that a report shows it. */
export interface Mismatch extends Difference {
  change: FieldChange;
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
