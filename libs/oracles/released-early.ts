// Two keys need one field of a shared object, such as a Node's cordon, and the first to finish takes it away.
import { equal, formatRef, refOf, type FieldDiff } from '#kube';
import { groupBy, uniqueBy, type Observation, type Write } from '#trial';
import { triggerOf, type Finding } from './finding.js';
import { isInUse } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle, type Trial } from './oracle.js';
import { Probe } from './probe.js';
import { ANSWER_MS, fieldsWritten } from './writes.js';

const MOST_EXPERIMENTS = 4;

/** One key removes a field, and another of its controller at once puts the same value back. */
interface Lapse {
  removal: Write;
  repair: Write;
  field: FieldDiff;
}

export const releasedEarly: Oracle = {
  kind: 'destructive',
  name: 'fields that keys share',
  needs: ['virtual-clock', 'fork', 'sees-reconciles', 'sees-reads'],
  check: (trial) => (isLoopFreeBaseline(trial) ? findEarlyReleases(trial) : []),
};

async function findEarlyReleases(baseline: Trial): Promise<Finding[]> {
  const lapses = uniqueBy(lapsesIn(baseline.seen), ({ removal, field }) => `${removal.kind} ${field.path}`);
  const findings: Finding[] = [];
  for (const lapse of lapses.slice(0, MOST_EXPERIMENTS))
    if (await wasNeededBefore(lapse, baseline)) findings.push(findingOf(lapse));
  return findings;
}

function lapsesIn(seen: Observation): Lapse[] {
  const updates = seen.writes.filter(({ by, before, after }) => by?.key && before && after);
  return groupBy(updates, ({ id }) => id).flatMap((writes) =>
    writes.slice(1).flatMap((repair, index) => {
      const removal = writes[index]!;
      if (!isAnswerOfPeer(repair, removal)) return [];
      const restored = fieldsWritten(repair, seen);
      const isRestored = ({ path, before, after }: FieldDiff): boolean =>
        after === undefined && restored.some((other) => other.path === path && equal(other.after, before));
      const field = fieldsWritten(removal, seen).filter(isInUse).find(isRestored);
      return field ? { removal, repair, field } : [];
    }),
  );
}

function isAnswerOfPeer(answer: Write, write: Write): boolean {
  const [peer, key] = [answer.by!.key!, write.by!.key!];
  const isAtOnce = answer.event === write.event && answer.atMs - write.atMs <= ANSWER_MS;
  return isAtOnce && peer !== key && peer.controller === key.controller;
}

/** A key that was only waiting for its turn would not have put the field back while the other still held the object. */
async function wasNeededBefore({ removal, repair, field }: Lapse, baseline: Trial): Promise<boolean> {
  const at = baseline.seen.checkpoints.findLast(({ position }) => position <= removal.position);
  const ref = refOf(removal.before!);
  const held = at && baseline.stateAt(at).get(ref, ref);
  if (!at || !held) return false;
  const object = { ...removal.after!, metadata: held.metadata, status: held['status'] };
  const probe = await Probe.run(baseline, at, { key: repair.by!.key, edits: [{ ref, object }] });
  return probe.differences.some(({ stableId, path }) => stableId === removal.id && path === field.path);
}

function findingOf({ removal, repair, field }: Lapse): Finding {
  const object = refOf(removal.after!);
  return {
    kind: 'destructive',
    cause: 'released',
    severity: 'error',
    subject: removal.by?.key?.ref,
    triggerKind: removal.kind,
    trigger: triggerOf(removal.event),
    changes: [{ object, path: field.path, expected: field.before, actual: null }],
    fromMs: removal.atMs,
    untilMs: repair.atMs,
    summarize: (subjects) =>
      `Reconciling ${subjects} removes ${field.path} of ${formatRef(object)}, ` +
      `although ${formatRef(repair.by!.key!.ref)} still needs it and has to put it back.`,
  };
}
