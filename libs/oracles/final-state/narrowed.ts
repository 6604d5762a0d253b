import { overlaps } from '#kube';
import { isWorthSlicing, Dependencies, withOnly } from '#trial';
import type { Blamed, Comparing } from '../intended/excuse.js';
import type { Trial } from '../oracle.js';
import { finalStateOf } from './final-state.js';
import { fromScratch } from './from-scratch.js';
import { compareStates } from '../state/compare-states.js';

export function dependenciesOf(trial: Trial): Dependencies {
  return new Dependencies(trial.seen, trial.abilities.has('sees-reads'));
}

/** The same difference in the slice of a long history that its key depends on, where experiments are cheap. */
export async function narrowed(difference: Blamed, comparing: Comparing): Promise<[Blamed, Comparing]> {
  const { kind, baseline } = comparing;
  const { key, stableId, path } = difference;
  const { schedule } = baseline.seen;
  const ids = kind === 'history-dependent' && isWorthSlicing(schedule) && baseline.once(dependenciesOf).sliceOf(key);
  if (!ids) return [difference, comparing];
  const slice = await baseline.onceFor('slice', key, () => baseline.withSchedule(withOnly(schedule, ids)));
  const [scratch, actual] = [await slice.once(fromScratch), await finalStateOf(slice)];
  const same = compareStates(scratch.state, actual.state).find(
    (field) => field.stableId === stableId && overlaps(field.path, path),
  );
  if (!same) return [difference, comparing];
  const writer = (actual.lastWrite(same) ?? scratch.lastWrite(same))?.by ?? difference.writer;
  return [
    { ...same, key, writer },
    { kind, baseline: slice, expected: scratch, actual, scratch },
  ];
}
