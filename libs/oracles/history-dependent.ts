import type { HistoryEvent } from '#events';
import { bisect } from '#trial';
import { comparable, finalStateOf } from './final-state/final-state.js';
import { differencesFromScratch, firstComeShapes, fromScratch } from './final-state/from-scratch.js';
import { withoutInherited } from './final-state/inherited.js';
import { blame, findingOf, turningPoints, wentWrongAt } from './final-state/state-difference.js';
import type { Finding } from './finding.js';
import { isCarriedOut } from './intended/carried-out.js';
import { isConvention } from './intended/conventions.js';
import type { Blamed, Comparing } from './intended/excuse.js';
import { FIRST_COME } from './intended/first-come.js';
import { isCounter, mayBeRecord } from './intended/records.js';
import type { Oracle, Trial } from './oracle.js';
import { compareStates, shapeOfDifference, type Difference } from './state/compare-states.js';
import { FieldSet } from './state/noise.js';

/** Looking back costs a replay, so a field of many objects is judged by a few of them. */
const MOST_LOOKS_PER_SHAPE = 3;
const MOST_TRIGGERS_SOUGHT = 10;
const HOUR_MS = 3_600_000;
const RECORD = 'it records what happened';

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
    const findings = await findingsOf(trial, await trial.once(historicalFields));
    const bare = await withoutInherited(trial);
    if (!bare) return findings;
    // What is stale in a child that was there at the start counts only if the baseline has the same value.
    const unlike = new FieldSet(compareStates((await finalStateOf(bare)).state, actual.state));
    const inherited = (await historicalFields(bare)).filter((difference) => !unlike.overlaps(difference));
    return [...findings, ...(await findingsOf(bare, inherited))];
  },
};

/** What history alone leaves different, rightly or not. The other comparisons leave it out. */
export async function historicalFields(baseline: Trial): Promise<Difference[]> {
  const [scratch, actual] = [await baseline.once(fromScratch), await finalStateOf(baseline)];
  return (await baseline.once(differencesFromScratch)).filter(
    (difference) => !isCarriedOut(difference, scratch, actual),
  );
}

async function findingsOf(baseline: Trial, differences: Difference[]): Promise<Finding[]> {
  const [scratch, actual] = [await baseline.once(fromScratch), await finalStateOf(baseline)];
  const comparing: Comparing = { kind: 'history-dependent', expected: scratch, actual, scratch };
  const past = new Past(baseline);
  const findings: Finding[] = [];
  for (const difference of blame(await outlastingTimers(differences, comparing), scratch, actual, true)) {
    if (isConvention(difference, comparing)) continue;
    const reason = await past.reasonFor(difference);
    if (reason === RECORD && isCounter(difference)) continue;
    const finding = await findingOf(difference, comparing, reason);
    findings.push({ ...finding, explain: () => past.findTrigger(difference, comparing) });
  }
  return findings;
}

/** The run from scratch may only need as long as the history took. */
async function outlastingTimers(differences: Difference[], { scratch, actual }: Comparing): Promise<Difference[]> {
  if (differences.length === 0 || !scratch.seen.hasTimers) return differences;
  const tailMs = HOUR_MS + scratch.trial.seen.schedule.startMs - actual.trial.seen.schedule.startMs;
  const aged = await finalStateOf(await scratch.trial.again({ tailMs }));
  const lasting = new FieldSet(compareStates(aged.state, actual.state));
  return differences.filter((difference) => lasting.overlaps(difference));
}

/** Experiments on the history as far as one of its events. */
class Past {
  private readonly reasons = new Map<string, { looks: number; reason: string | undefined }>();
  /** The one difference of each shape whose trigger is sought. */
  private readonly sought = new Map<string, Blamed>();
  private latest: { length: number; trial: Promise<Trial> } | undefined;

  constructor(private readonly baseline: Trial) {}

  async reasonFor(difference: Blamed): Promise<string | undefined> {
    const shape = shapeOfDifference(difference);
    const { looks = 0, reason: known } = this.reasons.get(shape) ?? {};
    if (looks === MOST_LOOKS_PER_SHAPE) return known;
    const reason = await this.lookBack(difference);
    this.reasons.set(shape, { looks: looks + 1, reason });
    return reason;
  }

  /** Of the events that the field may have failed to follow, the first after which it differs from scratch. */
  async findTrigger(difference: Blamed, comparing: Comparing): Promise<Partial<Finding>> {
    const shape = shapeOfDifference(difference);
    if (!this.sought.has(shape) && this.sought.size < MOST_TRIGGERS_SOUGHT) this.sought.set(shape, difference);
    if (this.sought.get(shape) !== difference) return {};
    const writes = turningPoints(difference, comparing);
    const first = await bisect(writes.length - 1, (index) => this.differedAfter(writes[index]?.event, difference));
    return wentWrongAt(writes[first], difference, comparing.actual);
  }

  /** A stale value was right when it was written. One that differed from the start, as a revision number does, is not stale. */
  private async lookBack(difference: Blamed): Promise<string | undefined> {
    const { baseline } = this;
    const shape = shapeOfDifference(difference);
    if ((await baseline.once(firstComeShapes)).has(shape)) return FIRST_COME;
    const written = (await finalStateOf(baseline)).lastWrite(difference);
    if (!written?.by || difference.after === undefined || difference.path === '') return undefined;
    const mayHaveListed = !baseline.abilities.has('sees-reads') || written.by.reads.some(({ query }) => query);
    const hasPeers = difference.before !== undefined && mayHaveListed;
    if (hasPeers && (await (await this.until(written.event)).once(firstComeShapes)).has(shape)) return FIRST_COME;
    return mayBeRecord(difference) && (await this.differedAfter(written.event, difference)) ? RECORD : undefined;
  }

  private async differedAfter(event: HistoryEvent | undefined, difference: Difference): Promise<boolean> {
    const then = await this.until(event);
    const [scratch, actual] = [await then.once(fromScratch), await finalStateOf(then)];
    const differences = then.memo
      ? compareStates(scratch.state, actual.state)
      : await then.once(differencesFromScratch);
    return new FieldSet(differences).overlaps(difference);
  }

  /** The baseline of the history that ends with this event. */
  private async until(event: HistoryEvent | undefined): Promise<Trial> {
    const { schedule } = this.baseline.seen;
    const length = schedule.steps.findIndex((step) => step.event === event) + 1;
    if (length === schedule.steps.length) return this.baseline;
    if (this.latest?.length !== length)
      this.latest = {
        length,
        trial: this.baseline.withSchedule({ ...schedule, steps: schedule.steps.slice(0, length) }),
      };
    return this.latest.trial;
  }
}
