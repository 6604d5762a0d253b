import { bisect, type Write } from '#trial';
import type { Trial } from '../oracle.js';
import { Probe, undoing } from '../probe.js';
import type { Difference } from '../state/compare-states.js';
import type { Staleness } from './misses.js';

/** Rolling back more than this many objects, or versions of one, one at a time costs more than it tells. */
const MOST_ROLLBACKS = 25;

export interface Attribution {
  write: Write;
  differences: Difference[];
}

/** Those of the differences that go away when these writes are undone. */
export async function causedBy(
  trial: Trial,
  { key, at, probe, differences }: Staleness,
  writes: Write[],
): Promise<Difference[]> {
  return probe.notIn(await Probe.run(trial, at, { key, edits: undoing(writes) }), differences);
}

/** Finds the write whose undoing takes some of the differences away. `histories` holds each object's, oldest first. */
export async function findTrigger(
  trial: Trial,
  staleness: Staleness,
  histories: Write[][],
): Promise<Attribution | undefined> {
  for (const history of histories.slice(0, MOST_ROLLBACKS)) {
    for (const write of new Set([...history.slice(-MOST_ROLLBACKS).reverse(), ...history.slice(0, 1)])) {
      const differences = await causedBy(trial, staleness, [write]);
      if (differences.length > 0) return { write, differences };
    }
  }
  if (histories.length < 2) return undefined;

  // Any one of several writes may be enough. The trigger is then the latest that must be undone with all after it.
  const firsts = histories.flatMap((history) => history.slice(0, 1));
  const differences = await causedBy(trial, staleness, firsts);
  if (differences.length === 0) return undefined;
  const isNeeded = async (index: number): Promise<boolean> =>
    (await causedBy(trial, staleness, firsts.slice(index + 1))).length === 0;
  return { write: firsts[await bisect(firsts.length - 1, isNeeded)]!, differences };
}
