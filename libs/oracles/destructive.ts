// Harm that heals: an object that is deleted and made again leaves the same final state, and has lost what it held.
import { formatRef, groupKind, overlaps, refOf, type KubeObject } from '#kube';
import { countBy, perturbationsOf, signatureOf, type Observation, type Write } from '#trial';
import { finalStateOf } from './final-state/final-state.js';
import { fromScratch } from './final-state/from-scratch.js';
import { describeFaults } from './final-state/state-difference.js';
import { triggerOf, type FieldChange, type Finding } from './finding.js';
import { HARD_TO_REPLACE, hasRunToCompletion, isStatus } from './intended/conventions.js';
import { SKIPPED_STEP, withoutUnseenEdits } from './intended/skipped-step.js';
import { repair } from './missed-reconcile.js';
import type { Oracle, Trial } from './oracle.js';
import { fieldsChanged } from './state/compare-states.js';
import { isDeletion, isOwnDeletion } from './writes.js';

/** What the server picks anew for any object that is made again. */
const PICKED_BY_SERVER = /^metadata\b|^spec\.(clusterIPs?|healthCheckNodePort)\b|\.nodePort$/;

export const destructive: Oracle = {
  kind: 'destructive',
  check: (trial) =>
    trial.choices.length > 0 && trial.seen.writes.some(isOwnDeletion) ? trial.once(findDestruction) : [],
};

export async function findDestruction(trial: Trial): Promise<Finding[]> {
  const deletions = trial.seen.writes.filter(isOwnDeletion);
  if (deletions.length === 0) return [];
  const baseline = await trial.baseline();
  const usual = baseline.once(deletionCounts);
  const counts = trial.once(deletionCounts);
  const findings = new Map<string, Finding>();
  for (const deletion of deletions) {
    const { id } = deletion;
    if (findings.has(id) || counts[id]! <= (usual[id] ?? 0)) continue;
    const kept = keptAtThatTime(deletion, trial.seen, baseline.seen);
    if (!kept || !(await isStillAskedFor(deletion, trial, baseline))) continue;
    const others = await trial.once(withoutUnseenEdits);
    if (others.some((other) => (other.trial.once(deletionCounts)[id] ?? 0) >= counts[id]!))
      trial.notes.accept('destructive', refOf(kept), '', SKIPPED_STEP);
    else findings.set(id, findingOf(deletion, trial, baseline, await isStoppedByAnyRestart(deletion, baseline)));
  }
  return [...findings.values()];
}

function deletionCounts({ seen }: Trial): Record<string, number> {
  return countBy(seen.writes.filter(isDeletion), ({ id }) => id);
}

/** The baseline's object of that name, if it was there before that event and outlived it. */
function keptAtThatTime(
  { id, event, before, position }: Write,
  trial: Observation,
  baseline: Observation,
): KubeObject | undefined {
  const places = new Map(baseline.schedule.steps.map((step, index) => [step.event, index]));
  const placeOf = (write: Pick<Write, 'event'>): number => (write.event ? (places.get(write.event) ?? -1) : -1);
  const writes = baseline.writes.filter((write) => write.id === id && placeOf(write) <= placeOf({ event }));
  const kept = writes.length > 0 ? writes.at(-1)?.after : baseline.initial.get(before!, before!.metadata);
  if (!kept || kept.metadata.deletionTimestamp || hasRunToCompletion(before)) return undefined;
  // Of two alike objects with generated names, either may go.
  const hasTwin =
    kept.metadata.generateName &&
    trial.writes.some(
      (write) =>
        write.position < position &&
        write.id !== id &&
        !write.before &&
        signatureOf(write.after!) === signatureOf(kept),
    );
  return hasTwin ? undefined : kept;
}

/** An old revision that the baseline happens to keep is not. Somebody else's object is, since nothing asked for it to go. */
async function isStillAskedFor({ id, position, before }: Write, trial: Trial, baseline: Trial): Promise<boolean> {
  const comesBack = trial.seen.writes.slice(position).some((write) => write.id === id && !write.before);
  const final = await finalStateOf(baseline);
  if (!comesBack) return !final.isChild(id) && before?.kind !== 'Pod' && HARD_TO_REPLACE.has(groupKind(before!));
  const { seen } = await baseline.once(fromScratch);
  const isGoneAtEnd = !final.seen.final.get(before!, before!.metadata);
  return isGoneAtEnd || seen.final.get(before!, before!.metadata) !== undefined;
}

/** A crash at the wrong moment may cost a Pod a second restart. A restart with nothing left to do may cost it none. */
async function isStoppedByAnyRestart({ kind, id }: Write, baseline: Trial): Promise<boolean> {
  if (kind !== 'Pod') return false;
  const repaired = await baseline.once(repair);
  const { seen } = await repaired.resync(repaired.seen.end);
  return seen.writes.slice(seen.beginning.position).some((write) => write.id === id && isOwnDeletion(write));
}

/** An old cache may mislead any reconciler for a moment. Taking a read that failed for an absence is a mistake. */
function followsFailedRead({ by }: Write): boolean {
  return by!.key !== undefined && by!.requests.some(({ verb, injected }) => injected && ['get', 'list'].includes(verb));
}

function findingOf(deletion: Write, trial: Trial, baseline: Trial, isRoutine: boolean): Finding {
  const object = refOf(deletion.before!);
  const lost = lostFields(deletion, trial.seen, baseline.seen);
  const faults = describeFaults(perturbationsOf(trial.choices));
  const outcome = lost[0] ? `, and it comes back with another ${lost[0].path}` : '';
  const isHarmful = HARD_TO_REPLACE.has(deletion.kind) || lost.length > 0 || isRoutine;
  return {
    kind: 'destructive',
    cause: 'deleted',
    severity: isHarmful || followsFailedRead(deletion) ? 'error' : 'warning',
    subject: deletion.by?.key?.ref,
    triggerKind: deletion.kind,
    trigger: triggerOf(deletion.event),
    changes: [{ object, path: '', expected: 'present', actual: null }, ...lost],
    fields: [{ stableId: deletion.id, path: '' }],
    formerly:
      trial.seen.final.get(object, object) && lost.length === 0
        ? undefined
        : { kind: 'fault-dependent', cause: 'fault' },
    fromMs: deletion.atMs,
    summarize: (subjects) =>
      `After ${faults}, reconciling ${subjects} deletes ${formatRef(object)}, which is still wanted and otherwise stays${outcome}.`,
  };
}

/** How its successor ends up different, in fields that the baseline has left as they were. */
function lostFields({ id, before }: Write, trial: Observation, baseline: Observation): FieldChange[] {
  const object = refOf(before!);
  const lastIn = ({ writes, initial }: Observation): KubeObject | undefined =>
    writes.findLast((write) => write.id === id && write.after)?.after ?? initial.get(object, object);
  const [successor, kept] = [lastIn(trial), lastIn(baseline)];
  if (!successor || !kept) return [];
  const schema = trial.final.kindOf(object)?.schema;
  const changedAnyway = fieldsChanged(before!, kept, schema);
  return fieldsChanged(before!, successor, schema)
    .filter(({ path }) => !isStatus(path) && !PICKED_BY_SERVER.test(path))
    .filter(({ path }) => !changedAnyway.some((field) => overlaps(field.path, path)))
    .map((field) => ({ object, path: field.path, expected: field.before ?? null, actual: field.after ?? null }));
}
