import type { Entry, Item, World } from '#runtime';
import type { Difference } from './compare-states.js';
import { Probe } from './probe.js';

/** Rolling back more than this many objects, or versions of one, one at a time costs more than it tells. */
const MOST_ROLLBACKS = 25;

export interface Attribution {
  entry: Entry;
  differences: Difference[];
}

/** Finds the change whose undoing takes some of the probe's differences away. `changes` holds each object's, oldest first. */
export async function findTrigger(
  world: World,
  item: Item,
  probe: Probe,
  differences: Difference[],
  changes: Entry[][],
): Promise<Attribution | undefined> {
  const without = async (undone: Entry[]): Promise<Difference[]> =>
    probe.notIn(await Probe.run(world, item, undone), differences);
  for (const history of changes.slice(0, MOST_ROLLBACKS)) {
    const candidates = new Set([...history.slice(-MOST_ROLLBACKS).reverse(), history[0]!]);
    for (const entry of candidates) {
      const caused = await without([entry]);
      if (caused.length > 0) return { entry, differences: caused };
    }
  }
  if (changes.length < 2) return undefined;

  // Any one of several changes may be enough. The trigger is then the earliest that must be undone with all after it.
  const firsts = changes.map((history) => history[0]!);
  const caused = await without(firsts);
  if (caused.length === 0) return undefined;
  let [low, high] = [0, firsts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((await without(firsts.slice(middle))).length > 0) low = middle;
    else high = middle - 1;
  }
  return { entry: firsts[low]!, differences: caused };
}

/** Those of the differences that are also there at the time of the key's last run, and in other List orders. */
export async function regardlessOfClockAndOrder(
  world: World,
  item: Item,
  differences: Difference[],
): Promise<Difference[]> {
  const choices = [{ perturbation: 'list-order', order: 'reversed', value: 0 } as const];
  const nowMs = item.last?.startedMs ?? world.nowMs;
  const others = [await Probe.run(world, item, [], { nowMs, choices })];
  if (item.last?.reads.some(({ items }) => items.length > 2))
    others.push(await Probe.run(world, item, [], { nowMs, listsAsIn: item.last }));
  return differences.filter(({ stableId, path }) =>
    others.every((other) => other.differences.some((theirs) => theirs.stableId === stableId && theirs.path === path)),
  );
}
