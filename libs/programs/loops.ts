import type { Change } from '#cluster';
import { changedObject, type Write } from './traffic.js';

const LOOP_WRITES = 40;

/**
 * The last write to an object that these writes keep rewriting, or keep deleting and making again. A program that is
 * still getting on with other objects may well update one status all the while, so each new object restarts the count.
 */
export function findLoop(writes: Write[]): Change | undefined {
  const seen = new Set<string>();
  const deletedPrefixes = new Set<string>();
  let counts = new Map<string, number>();
  let loop: Change | undefined;
  for (const { change } of writes) {
    const { generateName, namespace } = changedObject(change).metadata;
    const prefix = generateName ? `${change.kind}/${namespace}/${generateName}` : undefined;
    const remade = prefix !== undefined && !change.before && deletedPrefixes.delete(prefix);
    const removed = !change.after;
    if (prefix && removed) deletedPrefixes.add(prefix);
    if (!seen.has(change.id) && !remade) [counts, loop] = [new Map(), undefined];
    seen.add(change.id);
    const key = remade ? prefix : change.id;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    if (counts.get(key)! >= LOOP_WRITES) loop = change;
  }
  return loop;
}
