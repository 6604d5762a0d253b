import { compareStates, type Difference } from './compare-states.js';
import type { Finding } from './finding.js';
import { FieldSet } from './noise.js';
import { comparable, Variation, withoutNoise, type Run } from './run.js';
import { blame, findingsOf } from './state-difference.js';

export interface FromScratch {
  run: Run;
  /** The same, with the objects met in the opposite order. */
  reversed(): Promise<Run>;
  /** The same, given as long as the history took. */
  aged(): Promise<Run>;
}

export interface HistoryVerdict {
  findings: Finding[];
  /** To be left out of the other comparisons. */
  fields: FieldSet;
}

/** Compares the calm trial with what the reconciler builds from the final inputs alone. */
export async function historyDependent(
  calm: Run,
  calmVariation: Variation,
  scratch: FromScratch,
): Promise<HistoryVerdict> {
  if (!comparable(calm, scratch.run)) return { findings: [], fields: new FieldSet() };
  const all = compareStates(scratch.run.state, calm.state);
  let differences = await withoutNoise(all, new Variation(scratch.run), calmVariation);
  const fields = new FieldSet(differences);
  if (differences.length > 0 && scratch.run.manager.timers.size > 0) {
    const lasting = new FieldSet(compareStates((await scratch.aged()).state, calm.state));
    differences = differences.filter((difference) => lasting.overlaps(difference));
  }
  const blamed = blame(differences, scratch.run, calm, true);
  if (blamed.length === 0) return { findings: [], fields };
  const excuse = await firstComeExcuse(scratch);
  return {
    findings: findingsOf(blamed, {
      kind: 'history-dependent',
      expected: scratch.run,
      actual: calm,
      scratch: scratch.run,
      excuse,
    }),
    fields,
  };
}

/** What is handed out first come, first served has no one right value, even from scratch. */
export async function firstComeExcuse(scratch: FromScratch): Promise<(difference: Difference) => string | undefined> {
  const reversed = await scratch.reversed();
  const shifted = await withoutNoise(
    compareStates(scratch.run.state, reversed.state),
    new Variation(scratch.run),
    new Variation(reversed),
  );
  const shapeOf = ({ ref, path }: Difference): string => `${ref.kind} ${path.replace(/\[[^\]]*\]/g, '')}`;
  const shapes = new Set(shifted.map(shapeOf));
  return (difference) => (shapes.has(shapeOf(difference)) ? 'it goes to whichever key comes first' : undefined);
}
