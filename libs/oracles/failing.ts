import { formatRef, refId, refOf } from '#kube';
import { perturbationsOf, type Observation, type QueueKey, type Reconcile } from '#trial';
import { finalStateOf, hadSameInputs } from './final-state/final-state.js';
import { fromScratch } from './final-state/from-scratch.js';
import { describeFaults } from './final-state/state-difference.js';
import { placeOf, triggerOf, type Finding } from './finding.js';
import { HOLDS_DATA } from './intended/conventions.js';
import { withInputsReordered } from './intended/met-at-once.js';
import { withoutUnseenEdits } from './intended/skipped-step.js';
import { repair } from './missed-reconcile.js';
import { seesInside, type Oracle, type Trial } from './oracle.js';
import { faultDependent } from './perturbation-dependent.js';
import { findRejectedWrites, isRejected } from './rejected-write.js';
import { findStuckDeletions } from './stuck-deletion.js';

/** controller-runtime gets this far with one key in under a tenth of a second, and a race does not. */
const PERSISTENT_ERRORS = 5;

export const failing: Oracle = {
  kind: 'failing',
  check: (trial) => (trial.abilities.has('sees-reconciles') ? failingKeys(trial) : failingAfterRestart(trial)),
};

async function failingKeys(trial: Trial): Promise<Finding[]> {
  const { seen } = await trial.once(repair);
  if (seen.retrying.size === 0) return [];
  const stuck = new Set((await trial.once(findStuckDeletions)).map(({ subject }) => subject && refId(subject)));
  const onsets = onsetsOf(seen);
  const recovered = await keysThatRecoverInBaseline(trial);
  const findings: Finding[] = [];
  for (const last of seen.latest.values()) {
    const { key, failure, requests } = last;
    if (!failure || !seen.retrying.has(key)) continue;
    // Loops, crashes, refusals and deletions have oracles of their own, and one cause is one divergence.
    if (stuck.has(key.id) || seen.end.suspended.has(key) || failure.panic || requests.some(isRejected)) continue;
    const isFault = recovered.has(key.id);
    const proof = isFault
      ? `Without ${describeFaults(perturbationsOf(trial.choices))}, it succeeds.`
      : ((await proofOfOwnFault(trial, last)) ?? (await proofOfLostChild(trial, last)));
    findings.push({
      kind: 'failing',
      cause: failure.reason || 'error',
      formerly: failure.reason === '' ? { kind: 'failing', cause: '' } : undefined,
      severity: proof ? 'error' : 'warning',
      ...placeOf(onsets.get(key) ?? last),
      shownBy: undefined,
      changes: [],
      summarize: (subjects) =>
        `An hour after the last event, the reconcile of ${subjects} still fails: ${failure.message}.${proof ? ` ${proof}` : ''}`,
    });
  }
  return findings;
}

/** Why an answer of the server that never changes is no mere wait for an input. */
async function proofOfOwnFault(trial: Trial, { key, failure }: Reconcile): Promise<string | undefined> {
  const { wedged, seen } = await finalStateOf(trial);
  const request = failure?.request;
  if (trial.choices.length > 0 || !request || !wedged.has(key.id)) return undefined;
  const creation = seen.writes.findLast(({ id, before }) => id === refId(request.ref) && !before);
  if (request.verb === 'create' && creation?.by?.key === key) return 'It made that object itself.';
  const isDeleted = !seen.final.get(key.ref, key.ref) && seen.writes.some(({ id }) => id === key.id);
  return isDeleted && refId(request.ref) === key.id ? 'That object is deleted, and will not come back.' : undefined;
}

/** Nobody else is going to bring back a child that the key itself makes from scratch. */
async function proofOfLostChild(trial: Trial, { key, reads }: Reconcile): Promise<string | undefined> {
  if (trial.choices.length > 0) return undefined;
  const final = await finalStateOf(trial);
  const missing = reads.flatMap(({ id, items }) => (id && items.length === 0 && final.isChild(id) ? id : []));
  for (const id of missing) {
    const deletion = final.writesTo(id).at(-1);
    // What held data, such as a password or a volume, may be better missed than made anew.
    if (!deletion?.before || deletion.after || deletion.by || HOLDS_DATA.has(deletion.kind)) continue;
    const scratch = await trial.once(fromScratch);
    if (scratch.isChild(id) && scratch.unsettled?.has(key.id) === false)
      return `It never makes the deleted ${formatRef(refOf(deletion.before))} again, as it does from scratch.`;
  }
  return undefined;
}

/** The failing keys for which a passing fault alone is to blame, unless that is reported as what they never write. */
async function keysThatRecoverInBaseline(trial: Trial): Promise<Set<string>> {
  const baseline = await trial.baseline();
  if (trial.choices.length === 0 || !hadSameInputs(trial.seen, baseline.seen)) return new Set();
  if ((await faultDependent.check(trial)).some(({ severity }) => severity === 'error')) return new Set();
  const others = [
    await finalStateOf(baseline),
    ...(await trial.once(withoutUnseenEdits)),
    ...(await trial.once(withInputsReordered)),
  ];
  const { retrying } = (await trial.once(repair)).seen;
  const recovering = new Set<string>();
  for (const key of retrying) {
    const isSettled = others.every(({ unsettled }) => unsettled?.has(key.id) === false);
    if (isSettled && !(await failsOnceWoken(key, baseline))) recovering.add(key.id);
  }
  return recovering;
}

/** The baseline may only have had no occasion to find that an input is gone. */
async function failsOnceWoken(key: QueueKey, baseline: Trial): Promise<boolean> {
  if (!seesInside(baseline)) return false;
  const repaired = await baseline.once(repair);
  const { seen } = await repaired.resync(repaired.seen.end, { key });
  return seen.reconciles.some(({ failure }) => failure);
}

/** For each failing key, the first of its unbroken run of failures. */
function onsetsOf({ reconciles }: Observation): Map<unknown, Reconcile> {
  const onsets = new Map<unknown, Reconcile>();
  for (const reconcile of reconciles) {
    if (!reconcile.failure) onsets.delete(reconcile.key);
    else if (onsets.get(reconcile.key)?.start !== reconcile.start) onsets.set(reconcile.key, reconcile);
  }
  return onsets;
}

/** The errors of a fresh start on the final state are not those of races along the way. */
async function failingAfterRestart(trial: Trial): Promise<Finding[]> {
  const { end, ending, exits } = trial.seen;
  if (ending !== 'idle' || exits.length > 0 || trial.once(findRejectedWrites).length > 0) return [];
  const { seen } = await trial.resync(end);
  const [retrying] = seen.retrying;
  const { errors = 0, lastError } = seen.end.metrics ?? {};
  const isBusy = seen.writes.length > seen.beginning.position;
  if (!retrying && (errors < PERSISTENT_ERRORS || isBusy)) return [];
  if ((await trial.once(findStuckDeletions)).length > 0) return [];
  const error = (retrying && seen.latest.get(retrying)?.failure?.message) ?? lastError;
  const summary = `After the last event, a reconcile still fails${error ? `: ${error}` : ''}.`;
  const trigger = triggerOf(end.event);
  return [
    {
      kind: 'failing',
      cause: 'error',
      severity: 'warning',
      trigger,
      changes: [],
      fromMs: end.atMs,
      summarize: () => summary,
    },
  ];
}
