import type { Origin } from '#runtime';
import { compareStates, type Difference } from './compare-states.js';
import type { Finding } from './finding.js';
import { isCarriedOut } from './intended/carried-out.js';
import { FIRST_COME } from './intended/first-come.js';
import { isTally, mayBeRecord } from './intended/records.js';
import { shapeOf, type Blamed } from './intended/suspect.js';
import { FieldSet } from './noise.js';
import { comparable, lastWrite, Variation, withoutNoise, type Run } from './run.js';
import { blame, findingsOf } from './state-difference.js';

/** Looking back costs a replay, so a field of many objects is judged by a few of them. */
const MOST_LOOKS_PER_SHAPE = 3;
const RECORD = 'it records what happened';

/** A history's calm trial, beside what the reconciler builds from the final inputs alone. */
export interface FromScratch {
  calm: Run;
  run: Run;
  /** How the two differ, noise aside. */
  differences(): Promise<Difference[]>;
  firstComeShapes(): Promise<Set<string>>;
  /** `run`, given as long as the history took. */
  aged(): Promise<Run>;
  /** The same for the history that ends with this event. */
  until(origin: Origin | undefined): Promise<FromScratch>;
}

export interface HistoryVerdict {
  findings: Finding[];
  /** To be left out of the other comparisons. */
  fields: FieldSet;
}

export async function differencesFromScratch(scratch: Run, calm: Run, calmVariation: Variation): Promise<Difference[]> {
  if (!comparable(scratch, calm)) return [];
  return withoutNoise(compareStates(scratch.state, calm.state), new Variation(scratch), calmVariation);
}

/** `holds` limits the findings to some of the differences. */
export async function historyDependent(
  scratch: FromScratch,
  holds: (difference: Difference) => boolean = () => true,
): Promise<HistoryVerdict> {
  const { calm, run } = scratch;
  let differences = (await scratch.differences()).filter(
    (difference) => holds(difference) && !isCarriedOut(difference, scratch),
  );
  const fields = new FieldSet(differences);
  if (differences.length > 0 && run.manager.timers.size > 0) {
    const lasting = new FieldSet(compareStates((await scratch.aged()).state, calm.state));
    differences = differences.filter((difference) => lasting.overlaps(difference));
  }
  const reasons = await hindsight(blame(differences, run, calm, true), scratch);
  const reported = [...reasons.keys()].filter((field) => reasons.get(field) !== RECORD || !isTally(field));
  const comparing = { kind: 'history-dependent', expected: run, actual: calm, scratch: run } as const;
  return { findings: findingsOf(reported, comparing, (difference) => reasons.get(difference)), fields };
}

async function hindsight(differences: Blamed[], scratch: FromScratch): Promise<Map<Blamed, string | undefined>> {
  const reasons = new Map<Blamed, string | undefined>();
  const looks = new Map<string, (string | undefined)[]>();
  for (const difference of differences) {
    const shape = shapeOf(difference);
    const seen = looks.get(shape) ?? [];
    if (seen.length < MOST_LOOKS_PER_SHAPE) looks.set(shape, [...seen, await lookBack(difference, scratch)]);
    reasons.set(difference, looks.get(shape)!.at(-1));
  }
  return reasons;
}

/** A stale value was right when it was written. One that differed from the start, as a revision number does, is not stale. */
async function lookBack(difference: Blamed, scratch: FromScratch): Promise<string | undefined> {
  const shape = shapeOf(difference);
  if ((await scratch.firstComeShapes()).has(shape)) return FIRST_COME;
  const written = lastWrite(scratch.calm, difference);
  if (!written?.by || difference.after === undefined || difference.path === '') return undefined;
  const hasPeers = difference.before !== undefined && written.by.reads.some(({ query }) => query);
  if (!hasPeers && !mayBeRecord(difference)) return undefined;
  const then = await scratch.until(written.origin);
  if (hasPeers && (await then.firstComeShapes()).has(shape)) return FIRST_COME;
  return mayBeRecord(difference) && new FieldSet(await then.differences()).overlaps(difference) ? RECORD : undefined;
}
