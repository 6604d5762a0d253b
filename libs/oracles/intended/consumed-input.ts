// A migration reads an old object and then deletes it. No run from scratch has that input.
import { objectId } from '#kube';
import { existing } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import { fromScratch } from '../final-state/from-scratch.js';
import type { Trial } from '../oracle.js';
import { certainly, type Excuse } from './excuse.js';

export const consumedInput: Excuse = async (difference, { kind, baseline, actual }) => {
  if (kind !== 'history-dependent') return undefined;
  const other = await baseline.once(withConsumedInputs);
  const isSame = other?.unsettled && !actual.differencesFrom(other).overlaps(difference);
  return isSame ? certainly('it came from an input that the reconciler has used up') : undefined;
};

/** From scratch, with the inputs that only the reconciler has deleted. */
async function withConsumedInputs(baseline: Trial): Promise<FinalState | undefined> {
  const history = await finalStateOf(baseline);
  const consumed = baseline
    .inputs()
    .final.all()
    .filter((object) => {
      const id = objectId(object);
      const last = history.writesTo(id).at(-1);
      return last?.by && !last.after && !last.collected && !history.isChild(id);
    });
  if (consumed.length === 0) return undefined;
  const { schedule } = (await baseline.once(fromScratch)).trial.seen;
  const initial = [...schedule.initial, ...consumed.map(existing)];
  return finalStateOf(await baseline.withSchedule({ ...schedule, initial }));
}
