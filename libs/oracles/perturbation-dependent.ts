import { compareStates, type Difference } from './compare-states.js';
import type { Finding } from './finding.js';
import { FieldSet } from './noise.js';
import { comparable, Variation, withoutNoise, type Run } from './run.js';
import { blame, findingsOf } from './state-difference.js';

export interface Reference {
  calm: Run;
  calmVariation: Variation;
  scratch: Run;
  historyFields: FieldSet;
  firstComeExcuse(): Promise<(difference: Difference) => string | undefined>;
}

export interface Perturbed {
  run: Run;
  reordersLists: boolean;
  /** The same trial with its Lists sorted; absent if that is the calm trial. */
  sorted?: () => Promise<Run>;
}

/** `order-dependent` and `fault-dependent`: how a perturbed trial's final state differs from the calm one's. */
export async function perturbationDependent(
  reference: Reference,
  { run, reordersLists, sorted }: Perturbed,
): Promise<Finding[]> {
  const { calm, scratch } = reference;
  if (!comparable(calm, run)) return [];
  const all = compareStates(calm.state, run.state).filter(
    (difference) => !reference.historyFields.overlaps(difference),
  );
  if (all.length === 0) return [];
  const differences = blame(await withoutNoise(all, reference.calmVariation, new Variation(run)), calm, run, false);
  if (differences.length === 0) return [];

  const stays = reordersLists && new FieldSet(sorted ? compareStates(calm.state, (await sorted()).state) : []);
  const byFault = differences.filter((difference) => !stays || stays.overlaps(difference));
  const byOrder = differences.filter((difference) => !byFault.includes(difference));
  const comparing = { expected: calm, actual: run, scratch, excuse: await reference.firstComeExcuse() };
  return [
    ...findingsOf(byOrder, { ...comparing, kind: 'order-dependent' }),
    ...findingsOf(byFault, { ...comparing, kind: 'fault-dependent' }),
  ];
}
