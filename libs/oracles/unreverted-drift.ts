// Somebody edits a field that the reconciler sets, and it stays edited.
import { formatRef, overlaps, refOf } from '#kube';
import { isOwnCreation, type QueueKey, type Write } from '#trial';
import { finalStateOf, type FinalState } from './final-state/final-state.js';
import { shapeOf, triggerOfWrite, type FieldChange, type Finding } from './finding.js';
import { isStatus } from './intended/conventions.js';
import { reportedElsewhere } from './no-requeue.js';
import type { Oracle, Trial } from './oracle.js';
import { Probe } from './probe.js';
import { compareStates, fieldsChanged, toChange } from './state/compare-states.js';

export const unrevertedDrift: Oracle = {
  kind: 'unreverted-drift',
  check: (trial) => (trial.choices.length === 0 ? neverSetBack(trial) : notSetBackThisTime(trial)),
};

/** A fresh start, with the notes on its own object gone, would set it back. It may skip that work on purpose. */
async function neverSetBack(trial: Trial): Promise<Finding[]> {
  const final = await finalStateOf(trial);
  const edits = trial.once(editsOfChildren);
  if (edits.length === 0 || !final.unsettled) return [];
  const parents = [...new Set(edits.map(({ key }) => key))].flatMap(({ ref }) => {
    const [input, current] = [trial.inputs().final.get(ref, ref), final.seen.final.get(ref, ref)];
    if (!input || !current) return [];
    const { labels, annotations } = input.metadata;
    return {
      ref,
      object: { ...current, metadata: { ...current.metadata, labels, annotations }, status: input['status'] },
    };
  });
  const probe = await Probe.run(final.repaired, final.seen.end, { edits: parents });
  const reported = await trial.once(reportedElsewhere);
  return probe.differences.flatMap((difference) => {
    if (reported.overlaps(difference)) return [];
    const edit = edits.find(({ write }) => write === final.lastWrite(difference));
    const wasSet = (path: string): boolean =>
      fieldsChanged(edit!.write.before!, edit!.write.after!, undefined).some(
        (field) => field.before !== undefined && overlaps(field.path.replace(/\[.*/, ''), path),
      );
    if (!edit || difference.path === '' || isStatus(difference.path) || !wasSet(difference.path)) return [];
    return findingOf(
      edit.write,
      edit.key,
      probe.changes([difference])[0]!,
      'warning',
      'a fresh start would set it back, and this one never does',
    );
  });
}

function editsOfChildren({ seen }: Trial): { write: Write; key: QueueKey }[] {
  const makers = new Map<string, QueueKey | undefined>();
  return seen.writes.flatMap((write) => {
    if (!write.before) makers.set(write.id, isOwnCreation(write) ? write.by?.key : undefined);
    const key = makers.get(write.id);
    const isEdit =
      !write.by && !write.byStandIn && write.before && write.after && write.event?.subresource !== 'status';
    return key && isEdit ? { write, key } : [];
  });
}

/** The baseline sets it back, so that is meant. */
async function notSetBackThisTime(trial: Trial): Promise<Finding[]> {
  const baseline = await trial.baseline();
  if (baseline.once(editsOfChildren).length === 0) return [];
  const [expected, actual] = [await finalStateOf(baseline), await finalStateOf(trial)];
  if (!expected.unsettled || !actual.unsettled) return [];
  return compareStates(expected.state, actual.state).flatMap((difference) => {
    const [wanted, found] = [expected.lastWrite(difference), actual.lastWrite(difference)];
    const key = wanted?.by?.key;
    if (!found || found.by || found.byStandIn || !found.after || !key || difference.path === '') return [];
    if (!setsBack(expected, wanted, found, actual) || actual.unsettled?.has(key.id)) return [];
    const change = toChange(difference, expected.state, actual.state);
    const finding = findingOf(found, key, change, 'error', 'it is set back in the baseline, and never in this trial');
    return { ...finding, formerly: found.before ? undefined : { kind: 'fault-dependent', cause: 'fault' } };
  });
}

/** In answer to that same edit, and to nothing that came later and that this trial may have seen first. */
function setsBack(expected: FinalState, wanted: Write, found: Write, actual: FinalState): boolean {
  const editedAfter = actual.lastEdit(wanted.by!.key!.id)?.position ?? -1;
  const isAnswer = wanted.event === found.event && expected.isChild(wanted.id);
  return isAnswer && editedAfter < found.position;
}

function findingOf(
  edit: Write,
  key: QueueKey,
  change: FieldChange,
  severity: Finding['severity'],
  outcome: string,
): Finding {
  const field = `${change.path} of ${formatRef(refOf(edit.after!))}`;
  return {
    kind: 'unreverted-drift',
    cause: 'outside-edit',
    severity,
    subject: key.ref,
    triggerKind: edit.kind,
    trigger: triggerOfWrite(edit),
    changes: [change],
    marks: [shapeOf(change.object.kind, change.path), `${edit.id} ${edit.event?.sequence}`],
    fromMs: edit.atMs,
    summarize: (subjects) =>
      `For ${subjects}, ${field} stays as ${edit.event?.actor ?? 'somebody else'} left it: ${outcome}.`,
  };
}
