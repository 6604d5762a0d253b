// A reconciler sets a field while it works, such as a Node's cordon, and then removes it even if it was somebody else's.
import { equal, formatRef, refOf, type FieldDiff } from '#kube';
import { groupBy, isControlPlane, isOwnCreation, type Observation, type Write } from '#trial';
import { shapeOf, triggerOfWrite, type Finding } from './finding.js';
import { isInUse } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle, type Trial } from './oracle.js';
import { Probe } from './probe.js';
import { fieldsWritten } from './writes.js';

/** Each takes a run of the whole history. */
const MOST_EXPERIMENTS = 3;

interface Lifting {
  edit: Write;
  removal: Write;
  /** As the edit set it. */
  field: FieldDiff;
}

export const liftedHold: Oracle = {
  kind: 'lost-update',
  name: 'fields that others had set',
  check: (trial) => (isLoopFreeBaseline(trial) ? findLiftedHolds(trial) : []),
};

async function findLiftedHolds(baseline: Trial): Promise<Finding[]> {
  const alike = groupBy(liftingsIn(baseline.seen), ({ edit, field }) => `${edit.kind} ${field.path}`);
  const findings: Finding[] = [];
  for (const liftings of alike.slice(0, MOST_EXPERIMENTS)) {
    const [first] = liftings;
    if ((await isLeftAtFirst(first!, baseline)) && (await isOwnHoldOtherwise(first!, baseline)))
      findings.push(...liftings.map(findingOf));
  }
  return findings;
}

/** The fields that a user added to an object that is no child, and that the reconciler was the next to write. */
function liftingsIn(seen: Observation): Lifting[] {
  const lives = groupBy(seen.writes, ({ id }) => id).filter(
    (life) => life.some(({ by }) => by) && !life.some(isOwnCreation),
  );
  return lives.flatMap((life) =>
    life.flatMap((edit, index) => {
      if (edit.by || edit.byStandIn || isControlPlane(edit.event?.actor)) return [];
      const added = fieldsWritten(edit, seen).filter((field) => isInUse(field) && field.before === undefined);
      return added.flatMap((field) => {
        const next = life.slice(index + 1).find((write) => changeTo(field, write, seen));
        const isRemoval = next?.by && changeTo(field, next, seen)!.after === undefined;
        return isRemoval && next.event !== edit.event ? { edit, removal: next, field } : [];
      });
    }),
  );
}

function changeTo({ path }: FieldDiff, write: Write, seen: Observation): FieldDiff | undefined {
  return fieldsWritten(write, seen).find((field) => field.path === path);
}

/** A reconciler that has the only say over the field would remove it whenever it ran. */
async function isLeftAtFirst({ edit, removal, field }: Lifting, baseline: Trial): Promise<boolean> {
  const at = baseline.seen.checkpoints.find(({ position }) => position > edit.position);
  if (!at || at.position > removal.position) return false;
  const probe = await Probe.run(baseline, at, { key: removal.by!.key });
  return !probe.differences.some(({ stableId, path }) => stableId === edit.id && path === field.path);
}

/** Without the edit, it sets that very value itself, and removes it again. So the edit was no request for it to carry out. */
async function isOwnHoldOtherwise({ edit, field }: Lifting, baseline: Trial): Promise<boolean> {
  const { schedule } = baseline.seen;
  const steps = schedule.steps.filter(({ event }) => event !== edit.event);
  const { seen } = await baseline.withSchedule({ ...schedule, steps });
  const own = seen.writes.filter(
    ({ by, id, event }) => by && id === edit.id && (event?.sequence ?? 0) > edit.event!.sequence,
  );
  const [setting, lifting] = own.flatMap((write) => changeTo(field, write, seen) ?? []);
  return lifting !== undefined && equal(setting?.after, field.after) && lifting.after === undefined;
}

function findingOf({ edit, removal, field }: Lifting): Finding {
  const object = refOf(edit.after!);
  return {
    kind: 'lost-update',
    cause: 'lifted',
    severity: 'error',
    subject: removal.by?.key?.ref,
    triggerKind: edit.kind,
    trigger: triggerOfWrite(edit),
    changes: [{ object, path: field.path, expected: field.after, actual: null }],
    marks: [shapeOf(object.kind, field.path)],
    fromMs: removal.atMs,
    summarize: (subjects) =>
      `Reconciling ${subjects} removes ${field.path} of ${formatRef(object)} when its own work is done, ` +
      `although ${edit.event?.actor ?? 'somebody else'} had set it before that began.`,
  };
}
