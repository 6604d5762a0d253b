import type { Trial } from '../oracle.js';
import { compareStates, type Difference } from '../state/compare-states.js';
import { FieldSet, Noise } from '../state/noise.js';
import { holderOfBrokenCopy } from './broken-copy.js';
import { finalStateOf, type FinalState } from './final-state.js';

const MOST_RERUNS = 20;
/** For runs so large that each rerun takes seconds. */
const MOST_LARGE_RERUNS = 6;
const LARGE_RUN_WRITES = 5000;
/** Where runs do not repeat, this many more pairs must differ too. A coin toss gets through less than once in a hundred. */
const SAMPLES = 3;

/** Learns, only as far as it is asked, which fields of a trial's final state are random. */
class Variation {
  private readonly noise = new Noise();
  private readonly samples: Promise<FinalState>[] = [];
  private reruns = 0;

  constructor(private readonly trial: Trial) {}

  /** Those of the differences in which this trial's own value, `before` or `after`, is random. */
  async varying(differences: readonly Difference[], side: 'before' | 'after'): Promise<Difference[]> {
    const { trial, noise } = this;
    const varies = (difference: Difference): boolean => noise.varies(difference, difference[side]);
    const most = trial.memo ? SAMPLES : trial.seen.writes.length > LARGE_RUN_WRITES ? MOST_LARGE_RERUNS : MOST_RERUNS;
    while (this.reruns < most && !differences.every(varies)) {
      const rerun = await this.sample(this.reruns++);
      if (rerun.unsettled) noise.learn(compareStates((await finalStateOf(trial)).state, rerun.state));
    }
    return differences.filter(varies);
  }

  /** Slow reruns are kept, to be compared in pairs as well. */
  sample(index: number): Promise<FinalState> {
    const rerun = this.samples[index] ?? this.trial.again({ variant: index + 1 }).then(finalStateOf);
    if (this.trial.memo) this.samples[index] = rerun;
    return rerun;
  }
}

const createVariation = (trial: Trial): Variation => new Variation(trial);

export function variationOf({ trial }: FinalState): Variation {
  return trial.once(createVariation);
}

/** Drops what is random on both sides. A field that is random on one side and fixed on the other is a real difference. */
export async function withoutNoise(
  differences: Difference[],
  expected: FinalState,
  actual: FinalState,
): Promise<Difference[]> {
  if (differences.length === 0) return differences;
  const { memo, abilities } = actual.trial;
  const known = new FieldSet(
    memo?.known.flatMap(({ kind, fields = [] }) => (kind === 'missed-reconcile' ? [] : fields)),
  );
  const fresh = differences.filter((field) => !known.overlaps(field) && !memo?.random.covers(field));
  const recurring = memo ? await recurringAmong(fresh, expected, actual) : fresh;
  const varying = await variationOf(actual).varying(await variationOf(expected).varying(recurring, 'before'), 'after');
  for (const field of varying) memo?.random.add(field);

  const random = new Set(memo ? differences.filter((field) => memo.random.covers(field)) : varying);
  const flaky = new Set(fresh);
  for (const field of recurring) flaky.delete(field);
  const mayBeDrawn = (field: Difference): boolean =>
    !abilities.has('sees-reconciles') || [expected, actual].some((side) => side.lastWrite(field)?.by?.drewRandom);
  return differences.flatMap((field) => {
    if (!random.has(field)) return flaky.has(field) ? [] : field;
    const missingFrom = holderOfBrokenCopy(field, expected.state, actual.state);
    return missingFrom && mayBeDrawn(field) ? { ...field, missingFrom } : [];
  });
}

/** Those of the differences that every further pair of runs has as well. */
async function recurringAmong(
  differences: Difference[],
  expected: FinalState,
  actual: FinalState,
): Promise<Difference[]> {
  let left = differences;
  for (let index = 0; index < SAMPLES && left.length > 0; index++) {
    const [one, other] = await actual.trial.sideBySide([expected, actual], (side) => variationOf(side).sample(index));
    const again = new FieldSet(one?.unsettled && other?.unsettled ? compareStates(one.state, other.state) : []);
    left = left.filter((field) => again.overlaps(field));
  }
  return left;
}
