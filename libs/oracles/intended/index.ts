import { groupBy } from '#trial';
import { narrowed } from '../final-state/narrowed.js';
import { seesInside } from '../oracle.js';
import { shapeOfDifference } from '../state/compare-states.js';
import { acknowledged } from './acknowledged.js';
import { allocated } from './allocated.js';
import { dealtOnArrival } from './arrival.js';
import { awaitedInput, interruptedWork } from './awaited-input.js';
import { bounded, counter, oldRevision } from './bounded.js';
import { consumedInput } from './consumed-input.js';
import { conditionWording, finishedWork, workloadHistory } from './conventions.js';
import { declared } from './declared.js';
import { derivedFrom } from './derived.js';
import { perhaps, type Blamed, type Comparing, type Excuse, type Explanation } from './excuse.js';
import { filledIn } from './filled-in.js';
import { gated } from './gated.js';
import { handedOut } from './handed-out.js';
import { measuredTime } from './measured-time.js';
import { metAtOnce } from './met-at-once.js';
import { oneShot } from './one-shot.js';
import { passingAbsence } from './passing-absence.js';
import { awaitedChild, awaitedTime } from './readiness.js';
import { generationCopy, record } from './records.js';
import { renumbered } from './renumbered.js';
import { retired } from './retired.js';
import { sharedObject } from './shared-object.js';
import { skippedStep } from './skipped-step.js';
import { standingChoice } from './standing-choice.js';

/** Experiments take many runs, so a field of many objects is judged by some of them. */
const MOST_LOOKS = 12;
const MOST_SLOW_LOOKS = 2;

const onlyReordered: Excuse = ({ reordered }, { kind }) =>
  reordered && kind !== 'order-dependent' ? perhaps('only the order differs') : undefined;

/** These run nothing. */
const AT_A_GLANCE: readonly Excuse[] = [
  declared,
  workloadHistory,
  finishedWork,
  generationCopy,
  handedOut,
  onlyReordered,
  conditionWording,
  passingAbsence,
  sharedObject,
  retired,
  renumbered,
];

/** The cheapest first. */
const EXPERIMENTS: readonly Excuse[] = [
  skippedStep,
  awaitedTime,
  awaitedChild,
  measuredTime,
  allocated,
  record,
  bounded,
  oldRevision,
  counter,
  standingChoice,
  dealtOnArrival,
  awaitedInput,
  interruptedWork,
  consumedInput,
  oneShot,
  filledIn,
  gated,
  metAtOnce(explain),
];

/** Why each of the differences may be intended. One that is not in the answer is an error. */
export async function explain(differences: readonly Blamed[], comparing: Comparing): Promise<Map<Blamed, Explanation>> {
  const explanations = new Map<Blamed, Explanation>();
  const note = (difference: Blamed, explanation: Explanation | undefined): void => {
    const known = explanations.get(difference);
    if (explanation && (!known || (explanation.isCertain && !known.isCertain)))
      explanations.set(difference, explanation);
  };
  const uncertain = (): Blamed[] => differences.filter((difference) => !explanations.get(difference)?.isCertain);

  for (const difference of differences) note(difference, await bestOf(AT_A_GLANCE, difference, comparing));
  if (comparing.baseline.isHasty) return explanations;

  const most = seesInside(comparing.baseline) ? MOST_LOOKS : MOST_SLOW_LOOKS;
  for (const alike of groupBy(uncertain(), shapeOfDifference)) {
    for (const difference of alike.slice(0, most))
      note(difference, await bestOf(EXPERIMENTS, ...(await narrowed(difference, comparing))));
    const found = alike.slice(0, most).map((difference) => explanations.get(difference));
    const excused = found.find((explanation) => explanation !== undefined);
    // The rest go with those that were tried, and are errors only if all of those are.
    for (const difference of excused ? alike.slice(most) : [])
      note(
        difference,
        found.every((one) => one?.isCertain) ? excused : perhaps(`for others like it ${excused?.reason}`),
      );
  }

  for (const alike of groupBy(uncertain(), ({ key }) => key).slice(0, most * MOST_LOOKS)) {
    for (const difference of alike) {
      const found = explanations.has(difference) ? undefined : await acknowledged(difference, alike, comparing);
      for (const other of found?.covered ?? []) explanations.set(other, found!.explanation);
    }
  }

  for (const isCertain of [true, false]) {
    const sources = differences.filter(
      (difference) => explanations.has(difference) && (!isCertain || explanations.get(difference)?.isCertain),
    );
    const others = isCertain ? uncertain() : differences.filter((difference) => !explanations.has(difference));
    if (sources.length === 0 || others.length === 0) continue;
    for (const difference of await derivedFrom(sources, others, comparing)) {
      const source = sources.find(({ key }) => key === difference.key) ?? sources[0]!;
      note(difference, {
        reason: `it follows from ${source.path || 'the existence'} of a ${source.ref.kind}`,
        isCertain,
      });
    }
  }
  return explanations;
}

/** The first that is certain, or else the first. */
async function bestOf(
  excuses: readonly Excuse[],
  difference: Blamed,
  comparing: Comparing,
): Promise<Explanation | undefined> {
  let best: Explanation | undefined;
  for (const excuse of excuses) {
    const explanation = await excuse(difference, comparing);
    if (explanation?.isCertain) return explanation;
    best ??= explanation;
  }
  return best;
}
