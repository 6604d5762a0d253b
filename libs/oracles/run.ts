import { isWithin } from '#kube';
import type { Entry, Manager, World } from '#runtime';
import { isBrokenCopy } from './broken-copy.js';
import { canonical } from './canonical.js';
import { compareStates, diffCanonical, type Difference, type State } from './compare-states.js';
import { Noise } from './noise.js';

const MOST_RERUNS = 20;
/** For runs so large that each rerun takes seconds. */
const MOST_LARGE_RERUNS = 6;

/** A finished trial, as the oracles that compare final states see it. */
export interface Run {
  world: World;
  manager: Manager;
  /** What the reconciler wrote, once the missed keys have been reconciled. */
  state: State;
  /** The ids of the keys that are failing or stuck at the end; absent if anything loops. */
  unsettled: ReadonlySet<string> | undefined;
  /** Those of them that fail only because the server keeps answering Conflict, AlreadyExists or NotFound. */
  wedged: ReadonlySet<string>;
  /** The same trial with other random numbers and another clock, for `variant` from 1. */
  rerun(variant: number): Promise<Run>;
}

/**
 * One key that fails in both runs need not keep the others from being compared. Nor does one that trips for good over
 * its own half-done work in the second run alone: what it never gets to is the finding.
 */
export function comparable({ unsettled: expected }: Run, { unsettled: actual, wedged }: Run): boolean {
  if (!expected || !actual) return false;
  return [...expected].every((id) => actual.has(id)) && [...actual].every((id) => expected.has(id) || wedged.has(id));
}

/** Learns, only as far as it is asked, which fields of a run are random. */
export class Variation {
  private readonly noise = new Noise();
  private reruns = 0;

  constructor(readonly run: Run) {}

  /** Those of the differences in which this run's own value, `before` or `after`, is random. */
  async varying(differences: readonly Difference[], side: 'before' | 'after'): Promise<Difference[]> {
    const varies = (difference: Difference): boolean => this.noise.varies(difference, difference[side]);
    const most = this.run.world.journal.length > 5000 ? MOST_LARGE_RERUNS : MOST_RERUNS;
    while (this.reruns < most && !differences.every(varies)) {
      const rerun = await this.run.rerun(++this.reruns);
      this.noise.learn(compareStates(this.run.state, rerun.state));
    }
    return differences.filter(varies);
  }
}

/** Drops what is random on both sides. A field that is random on one side and fixed on the other is a real difference. */
export async function withoutNoise(
  differences: Difference[],
  expected: Variation,
  actual: Variation,
): Promise<Difference[]> {
  if (differences.length === 0) return differences;
  const noise = new Set(await actual.varying(await expected.varying(differences, 'before'), 'after'));
  const isDrawn = (difference: Difference): boolean =>
    [expected, actual].some(({ run }) => lastWrite(run, difference)?.by?.drewRandom);
  return differences.filter(
    (difference) =>
      !noise.has(difference) || (isBrokenCopy(difference, expected.run.state, actual.run.state) && isDrawn(difference)),
  );
}

const histories = new WeakMap<Run, Map<string, Entry[]>>();

export function historyOf(run: Run, id: string): Entry[] {
  let byId = histories.get(run);
  if (!byId) {
    histories.set(run, (byId = new Map<string, Entry[]>()));
    for (const entry of run.world.journal) (byId.get(entry.id) ?? byId.set(entry.id, []).get(entry.id)!).push(entry);
  }
  return byId.get(id) ?? [];
}

/** The change that last touched the field in this run. */
export function lastWrite(run: Run, { stableId, path, ref }: Difference): Entry | undefined {
  const { aliases } = run.state;
  const schema = run.world.cluster.kindOf(ref)?.schema;
  return historyOf(run, run.state.realId(stableId)).findLast(({ before, after }) => {
    if (!before || !after) return true;
    if (path === '') return false;
    const fields = diffCanonical(canonical(before, aliases), canonical(after, aliases), schema);
    return fields.some((field) => isWithin(field.path, path) || isWithin(path, field.path));
  });
}
