import type { Perturbation } from '#runtime';
import { compareStates, type Difference } from './compare-states.js';
import type { Finding } from './finding.js';
import type { FromScratch } from './history-dependent.js';
import { FIRST_COME, isHandedOutTwice } from './intended/first-come.js';
import { isScar, isTime } from './intended/records.js';
import { shapeOf, type Blamed } from './intended/suspect.js';
import { FieldSet } from './noise.js';
import type { RestlessFields } from './restless-fields.js';
import { comparable, Variation, withoutNoise, type Run } from './run.js';
import { blame, findingsOf } from './state-difference.js';

export interface Reference {
  scratch: FromScratch;
  calmVariation: Variation;
  historyFields: FieldSet;
  restless: RestlessFields;
  /** What the calm trial's missed keys left wrong. A restart can hide such a miss from its own oracle. */
  missedFields: FieldSet;
}

export interface Perturbed {
  run: Run;
  perturbations: readonly Perturbation[];
  /** The same trial with its Lists sorted; absent if that is the calm trial. */
  sorted?: () => Promise<Run>;
}

/** `order-dependent` and `fault-dependent`: how a perturbed trial's final state differs from the calm one's. */
export async function perturbationDependent(
  { scratch, calmVariation, historyFields, missedFields, restless }: Reference,
  { run, perturbations, sorted }: Perturbed,
): Promise<Finding[]> {
  const { calm } = scratch;
  if (!comparable(calm, run)) return [];
  const faults = perturbations.filter((name) => name !== 'list-order');
  const all = compareStates(calm.state, run.state).filter(
    (difference) =>
      !missedFields.overlaps(difference) &&
      !isScar(difference) &&
      (!historyFields.overlaps(difference) || isLostRollout(difference, faults)),
  );
  if (all.length === 0) return [];
  const differences: Blamed[] = [];
  for (const difference of blame(await withoutNoise(all, calmVariation, new Variation(run)), calm, run, false))
    if (!(await restless.has(difference))) differences.push(difference);
  if (differences.length === 0) return [];

  const stays =
    faults.length < perturbations.length &&
    new FieldSet(sorted ? compareStates(calm.state, (await sorted()).state) : []);
  const byFault = differences.filter((difference) => !stays || stays.overlaps(difference));
  const byOrder = differences.filter((difference) => !byFault.includes(difference));
  const firstCome = await scratch.firstComeShapes();
  const excuse = (difference: Difference): string | undefined =>
    firstCome.has(shapeOf(difference)) && !isHandedOutTwice(difference, calm, run) ? FIRST_COME : undefined;
  const comparing = { expected: calm, actual: run, scratch: scratch.run };
  return [
    ...findingsOf(byOrder, { ...comparing, kind: 'order-dependent' }, excuse),
    ...findingsOf(byFault, { ...comparing, kind: 'fault-dependent', faults }, excuse),
  ];
}

/** A time stamped on a pod template restarts the Pods. A restart delays no event, so it is no reason to skip that. */
function isLostRollout({ path, before, after }: Difference, faults: readonly Perturbation[]): boolean {
  return faults.join() === 'restart' && path.startsWith('spec.template.') && isTime(before) && after === undefined;
}
