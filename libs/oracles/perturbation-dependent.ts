// `order-dependent` and `fault-dependent`: how a perturbed trial's final state differs from the baseline's.
import { formatRef } from '#kube';
import { isTime, perturbationsOf, type Perturbation, type QueueKey } from '#trial';
import { findDestruction } from './destructive.js';
import { comparable, finalStateOf, hadSameInputs, writtenState, type FinalState } from './final-state/final-state.js';
import { fromScratch } from './final-state/from-scratch.js';
import { blame, findingsOf } from './final-state/state-difference.js';
import { withoutNoise } from './final-state/variation.js';
import { triggerOf, type Finding } from './finding.js';
import { historicalFields } from './history-dependent.js';
import { isHandedOutTwice } from './intended/allocated.js';
import { isInPodTemplate } from './intended/conventions.js';
import type { Blamed } from './intended/excuse.js';
import { isLeftByFailure } from './intended/records.js';
import { reportedElsewhere } from './no-requeue.js';
import { seesInside, type Oracle, type Trial } from './oracle.js';
import { Probe } from './probe.js';
import { compareStates, isReordering, shapeOfDifference, type Difference } from './state/compare-states.js';
import { FieldSet } from './state/noise.js';

export const orderDependent: Oracle = {
  kind: 'order-dependent',
  async check(trial) {
    const findings = (await trial.once(compareWithBaseline)).filter(({ kind }) => kind === 'order-dependent');
    return findings.length > 0 || seesInside(trial) ? findings : reorderedByRestart(trial);
  },
};

export const faultDependent: Oracle = {
  kind: 'fault-dependent',
  check: async (trial) => (await trial.once(compareWithBaseline)).filter(({ kind }) => kind === 'fault-dependent'),
};

async function compareWithBaseline(trial: Trial): Promise<Finding[]> {
  if (trial.choices.length === 0) return [];
  const baseline = await trial.baseline();
  if (!hadSameInputs(trial.seen, baseline.seen)) return [];
  const [expected, actual] = [await finalStateOf(baseline), await finalStateOf(trial)];
  const all = comparable(expected, actual) ? compareStates(expected.state, actual.state) : [];
  if (all.length === 0) return [];

  const faultChoices = trial.choices.filter(({ perturbation }) => perturbation !== 'list-order');
  const faults = perturbationsOf(faultChoices);
  const differences = await unexplained(all, expected, actual, faults);
  if (differences.length === 0) return [];
  const isOrdered = faultChoices.length < trial.choices.length;
  const sorted = isOrdered && faults.length > 0 ? await trial.again({ choices: faultChoices }) : undefined;
  const whenSorted = sorted && (await finalStateOf(sorted)).differencesFrom(expected);
  const byOrder = differences.filter((difference) => isOrdered && !whenSorted?.overlaps(difference));
  const byFault = differences.filter((difference) => !byOrder.includes(difference));
  const sides = { baseline, expected, actual, scratch: await baseline.once(fromScratch), faults };
  return [
    ...(await findingsOf(byOrder, { ...sides, kind: 'order-dependent' })).values(),
    ...(await findingsOf(byFault, { ...sides, kind: 'fault-dependent' })).values(),
  ];
}

/** Without what another oracle answers for, what a failure rightly leaves, and what differs between any two runs. */
async function unexplained(
  all: Difference[],
  expected: FinalState,
  actual: FinalState,
  faults: Perturbation[],
): Promise<Blamed[]> {
  const { missed, historical, volatile } = await expected.trial.once(knownFields);
  const destroyed = (await actual.trial.once(findDestruction)).filter(({ severity }) => severity === 'error');
  const reported = [
    missed,
    await expected.trial.once(reportedElsewhere),
    await actual.trial.once(reportedElsewhere),
    new FieldSet(destroyed.flatMap(({ fields = [] }) => fields)),
  ];
  const scratch = await expected.trial.once(fromScratch);
  // Two keys may well arrive at one value. From scratch they then do so too.
  const isDuplicate = (field: Difference): boolean =>
    isHandedOutTwice(field, expected, actual) && isHandedOutTwice(field, scratch, actual);
  const suspicious = all.filter(
    (field) =>
      !reported.some((fields) => fields.overlaps(field)) &&
      !isLeftByFailure(field, actual) &&
      (!historical.overlaps(field) || isLostRollout(field, faults) || isDuplicate(field)),
  );
  const differences: Blamed[] = [];
  for (const difference of blame(await withoutNoise(suspicious, expected, actual), expected, actual, false)) {
    const isChanged = difference.before !== undefined && difference.after !== undefined;
    if (!isChanged || !(await volatile(difference.key)).covers(difference)) differences.push(difference);
  }
  return differences;
}

interface KnownFields {
  /** What the baseline's missed keys left wrong. A restart can hide such a miss from its own oracle. */
  missed: FieldSet;
  historical: FieldSet;
  /** What every further reconcile of the key changes again, as it does a count of runs. */
  volatile(key: QueueKey): Promise<FieldSet>;
}

async function knownFields(baseline: Trial): Promise<KnownFields> {
  const { repaired, state } = await finalStateOf(baseline);
  const byKey = new Map<QueueKey, FieldSet>();
  const mended = repaired === baseline ? [] : compareStates(state, writtenState(baseline));
  return {
    missed: new FieldSet(mended.filter((field) => seesInside(baseline) || !isReordering(field))),
    historical: new FieldSet(await baseline.once(historicalFields)),
    async volatile(key) {
      let fields = byKey.get(key);
      if (fields) return fields;
      const probe = await Probe.run(repaired, repaired.seen.end, { key });
      const lasting = await probe.lasting();
      fields = new FieldSet(probe.differences.filter((field) => !lasting.includes(field)));
      byKey.set(key, fields);
      return fields;
    },
  };
}

/** A time stamped on a pod template restarts the Pods. A restart delays no event, so it is no reason to skip that. */
function isLostRollout(difference: Difference, faults: readonly Perturbation[]): boolean {
  const { before, after } = difference;
  return faults.join() === 'restart' && isInPodTemplate(difference) && isTime(before) && after === undefined;
}

/** A Go cache orders its Lists at random, whatever the server does. That shows as a restart shuffling what it wrote. */
async function reorderedByRestart(trial: Trial): Promise<Finding[]> {
  const { end, ending } = trial.seen;
  if (ending !== 'idle') return [];
  const probe = await Probe.run(trial, end);
  const reordered = probe.differences.filter(isReordering);
  if (reordered.length === 0) return [];
  const again = new FieldSet((await probe.changedAgain()).filter(isReordering));
  return reordered.map((difference) => {
    const changes = probe.changes([difference]);
    const field = changes.map(({ object, path }) => `${path} of ${formatRef(object)}`).join();
    return {
      kind: 'order-dependent',
      cause: 'list-order',
      // Otherwise it may only keep its items in order of arrival while it runs.
      severity: again.overlaps(difference) ? 'error' : 'warning',
      subject: probe.writerOf(difference)?.ref,
      trigger: triggerOf(end.event),
      changes,
      marks: [shapeOfDifference(difference)],
      fromMs: end.atMs,
      summarize: (subjects) =>
        `Reconciling ${subjects} depends on List order: a restart rewrites ${field} with the same items in another order.`,
    };
  });
}
