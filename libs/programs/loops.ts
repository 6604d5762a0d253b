import { objectOf, type Write } from '#trial';

const LOOP_WRITES = 40;

/**
 * The last write to an object that these writes keep rewriting, or keep deleting and making again. A program that is
 * still getting on with other objects may well update one status all the while, so each new object restarts the count.
 */
export function findLoop(writes: Write[]): Write | undefined {
  const seen = new Set<string>();
  const deletedPrefixes = new Set<string>();
  const counts = new Map<string, number>();
  let loop: Write | undefined;
  for (const write of writes.filter(({ by, collected }) => by && !collected)) {
    const { generateName, namespace } = objectOf(write).metadata;
    const prefix = generateName ? `${write.kind}/${namespace}/${generateName}` : undefined;
    const remade = prefix !== undefined && !write.before && deletedPrefixes.delete(prefix);
    if (prefix && !write.after) deletedPrefixes.add(prefix);
    if (!seen.has(write.id) && !remade) {
      counts.clear();
      loop = undefined;
    }
    seen.add(write.id);
    const name = remade ? prefix : write.id;
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    if (count >= LOOP_WRITES) loop = write;
  }
  return loop;
}
