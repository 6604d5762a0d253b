import type { HistoryEvent } from '#events';
import { bisect, touches, type Write } from '#trial';
import type { Blamed, Comparing } from '../intended/excuse.js';
import type { Trial } from '../oracle.js';
import { readsOf } from '../presumed-reads.js';
import type { Difference } from '../state/compare-states.js';
import { FieldSet } from '../state/noise.js';
import { finalStateOf } from './final-state.js';
import { differencesFromScratch, fromScratch } from './from-scratch.js';

/** A trial of a long history takes much memory. */
const MOST_STEPS_KEPT = 2000;

const createPast = (baseline: Trial): Past => new Past(baseline);

export function pastOf(baseline: Trial): Past {
  return baseline.once(createPast);
}

/** Experiments on the history as far as one of its events. */
class Past {
  private readonly trials = new Map<number, Promise<Trial>>();

  constructor(private readonly baseline: Trial) {}

  /** Of the writes that the field may have failed to follow, the first after which it differs from scratch. */
  async turningPoint(difference: Blamed, comparing: Comparing): Promise<Write | undefined> {
    const writes = turningPoints(difference, comparing);
    return writes[await bisect(writes.length - 1, (index) => this.differedAfter(writes[index]?.event, difference))];
  }

  async differedAfter(event: HistoryEvent | undefined, difference: Difference): Promise<boolean> {
    const then = await this.until(event);
    if (!then.memo) return new FieldSet(await then.once(differencesFromScratch)).overlaps(difference);
    return (await finalStateOf(then)).differencesFrom(await then.once(fromScratch)).overlaps(difference);
  }

  /** The baseline of the history that ends with this event. */
  async until(event: HistoryEvent | undefined): Promise<Trial> {
    const { baseline, trials } = this;
    const { schedule } = baseline.seen;
    const length = schedule.steps.findIndex((step) => step.event === event) + 1;
    if (length === schedule.steps.length) return baseline;
    if (!trials.has(length) && (trials.size + 1) * schedule.steps.length > MOST_STEPS_KEPT) trials.clear();
    const trial = trials.get(length) ?? baseline.withSchedule({ ...schedule, steps: schedule.steps.slice(0, length) });
    trials.set(length, trial);
    return trial;
  }
}

/**
 * The writes at which the field may have gone wrong, oldest first. One that should have followed a change went wrong at
 * that change, and not when it was last written.
 */
export function turningPoints(difference: Blamed, { kind, expected, actual }: Comparing): Write[] {
  const written = actual.lastWrite(difference);
  const due = expected.lastWrite(difference);
  if (kind !== 'history-dependent') {
    const later = (due?.event?.sequence ?? 0) > (written?.event?.sequence ?? 0) ? due : written;
    return later ? [later] : [];
  }
  if (written && !written.by && written.before) return [written];
  const isLaterInput = ({ by, position }: Write): boolean => !by && position > (written?.position ?? -1);
  const edits = actual.writesTo(difference.key.id).filter(isLaterInput);
  if (edits.length > 0) return edits;
  const reads = [...(due?.by?.reads ?? []), ...readsOf(expected.repaired, difference.key)];
  const inputs = actual.seen.writes.filter(
    (write) => isLaterInput(write) && reads.some((read) => touches(write, read)),
  );
  return inputs.length > 0 || !written ? inputs : [written];
}
