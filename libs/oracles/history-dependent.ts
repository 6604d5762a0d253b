import { uniqueBy } from '#trial';
import { comparable, finalStateOf } from './final-state/final-state.js';
import { differencesFromScratch, fromScratch } from './final-state/from-scratch.js';
import { withoutInherited } from './final-state/inherited.js';
import { narrowed } from './final-state/narrowed.js';
import { pastOf } from './final-state/past.js';
import { blame, findingsOf, wentWrongAt } from './final-state/state-difference.js';
import type { Finding } from './finding.js';
import { isCarriedOut } from './intended/carried-out.js';
import type { Blamed, Comparing } from './intended/excuse.js';
import { reportedElsewhere } from './no-requeue.js';
import type { Oracle, Trial } from './oracle.js';
import { shapeOfDifference, type Difference } from './state/compare-states.js';

const MOST_TRIGGERS_SOUGHT = 10;
const HOUR_MS = 3_600_000;

/** The baseline's final state is not what the same inputs give from scratch. */
export const historyDependent: Oracle = {
  kind: 'history-dependent',
  async check(trial) {
    if (trial.choices.length > 0) return [];
    const actual = await finalStateOf(trial);
    if (!actual.unsettled || !comparable(await trial.once(fromScratch), actual)) {
      trial.notes.notChecked.set(
        'history-dependent',
        'A key that loops, or fails on one side only, leaves no final states to compare.',
      );
      return [];
    }
    const findings = await judged(trial, await trial.once(historicalFields));
    const bare = await withoutInherited(trial);
    if (!bare) return findings;
    // What is stale in a child that was there at the start counts only if the baseline has the same value.
    const unlike = actual.differencesFrom(await finalStateOf(bare));
    const inherited = (await historicalFields(bare)).filter((difference) => !unlike.overlaps(difference));
    return [...findings, ...(await judged(bare, inherited))];
  },
};

/** What history alone leaves different, rightly or not. The other comparisons leave it out. */
export async function historicalFields(baseline: Trial): Promise<Difference[]> {
  const [scratch, actual] = [await baseline.once(fromScratch), await finalStateOf(baseline)];
  return (await baseline.once(differencesFromScratch)).filter(
    (difference) => !isCarriedOut(difference, scratch, actual),
  );
}

async function judged(baseline: Trial, all: Difference[]): Promise<Finding[]> {
  if (all.length === 0) return [];
  const [scratch, actual] = [await baseline.once(fromScratch), await finalStateOf(baseline)];
  const comparing: Comparing = { kind: 'history-dependent', baseline, expected: scratch, actual, scratch };
  const elsewhere = await baseline.once(reportedElsewhere);
  const lasting = await outlastingTimers(
    all.filter((difference) => !elsewhere.overlaps(difference)),
    comparing,
  );
  const found = await findingsOf(blame(lasting, scratch, actual, true), comparing);
  const sought = uniqueBy(found.keys(), shapeOfDifference).slice(0, MOST_TRIGGERS_SOUGHT);
  return [...found].map(([difference, finding]) =>
    sought.includes(difference) ? { ...finding, explain: () => findTrigger(difference, comparing) } : finding,
  );
}

async function findTrigger(whole: Blamed, inWhole: Comparing): Promise<Partial<Finding>> {
  const [difference, comparing] = await narrowed(whole, inWhole);
  return wentWrongAt(
    await pastOf(comparing.baseline).turningPoint(difference, comparing),
    difference,
    comparing.actual,
  );
}

/** The run from scratch may only need as long as the history took. */
async function outlastingTimers(differences: Difference[], { scratch, actual }: Comparing): Promise<Difference[]> {
  if (differences.length === 0 || !scratch.seen.hasTimers) return differences;
  const tailMs = HOUR_MS + scratch.trial.seen.schedule.startMs - actual.trial.seen.schedule.startMs;
  const lasting = actual.differencesFrom(await finalStateOf(await scratch.trial.again({ tailMs })));
  return differences.filter((difference) => lasting.overlaps(difference));
}
