// Harm that heals: after a crash or a failed call, a wrong value is written and then put right.
import { equal, formatRef, overlaps, refOf, type FieldDiff } from '#kube';
import { countBy, groupBy, isCrashOrFailure, perturbationsOf, type Observation, type Write } from '#trial';
import { describeFaults } from './final-state/state-difference.js';
import { shapeOf, triggerOf, type Finding } from './finding.js';
import { isInPodTemplate, isInUse } from './intended/conventions.js';
import type { Oracle, Trial } from './oracle.js';
import { fieldsWritten } from './writes.js';

/** A field's change, and the write that made it. */
interface Step extends FieldDiff {
  write: Write;
}

export const transient: Oracle = {
  kind: 'fault-dependent',
  check(trial) {
    // An old cache rightly brings an old value back for a moment.
    return isCrashOrFailure(trial.choices) ? findDetours(trial) : [];
  },
};

async function findDetours(trial: Trial): Promise<Finding[]> {
  const baseline = await trial.baseline();
  const usual = baseline.once(updateCounts);
  const findings: Finding[] = [];
  for (const updates of groupBy(trial.seen.writes.filter(isOwnUpdate), ({ id }) => id)) {
    const { id } = updates[0]!;
    if (updates.length <= (usual[id] ?? 0)) continue;
    const steps = stepsOf(updates, trial.seen);
    for (const [index, step] of steps.entries()) {
      const back = steps.slice(index + 1).find(({ path }) => overlaps(path, step.path));
      if (!back || back.path !== step.path || !equal(back.after, step.before)) continue;
      // What is there only meanwhile may be how the reconciler recovers.
      if (step.before === undefined && !isInPodTemplate(step)) continue;
      if (isSteady(step, back, baseline.seen)) findings.push(findingOf(step, back, trial));
    }
  }
  return findings;
}

function isOwnUpdate({ by, before, after }: Write): boolean {
  return by !== undefined && before !== undefined && after !== undefined;
}

function updateCounts({ seen }: Trial): Record<string, number> {
  return countBy(seen.writes.filter(isOwnUpdate), ({ id }) => id);
}

function stepsOf(updates: readonly Write[], seen: Observation): Step[] {
  return updates.flatMap((write) =>
    fieldsWritten(write, seen)
      .filter(isInUse)
      .map((field) => ({ ...field, write })),
  );
}

/** Whether the baseline has the object all that time, leaves the field alone, and never makes that step either. */
function isSteady(step: Step, back: Step, baseline: Observation): boolean {
  const { id, atMs, before } = step.write;
  const writes = baseline.writes.filter((write) => write.id === id);
  const versions = writes.filter((write) => write.atMs < atMs);
  const held = versions.length > 0 ? versions.at(-1)!.after : baseline.initial.get(before!, before!.metadata);
  const isMeanwhile = (write: Write): boolean => write.atMs >= atMs && write.atMs <= back.write.atMs;
  if (!held || writes.some((write) => isMeanwhile(write) && !(write.before && write.after))) return false;
  const isAboutField = ({ path }: FieldDiff): boolean => overlaps(path, step.path);
  if (fieldsWritten({ before: held, after: before }, baseline).some(isAboutField)) return false;
  return !stepsOf(writes, baseline)
    .filter(isAboutField)
    .some(({ write, after }) => isMeanwhile(write) || equal(after, step.after));
}

function findingOf(step: Step, back: Step, { choices }: Trial): Finding {
  const { write, path, before, after } = step;
  const object = refOf(write.after!);
  const faults = describeFaults(perturbationsOf(choices));
  const effect = isInPodTemplate(step) ? ' That replaces its Pods twice' : '';
  return {
    kind: 'fault-dependent',
    cause: 'transient',
    severity: 'error',
    subject: write.by?.key?.ref,
    triggerKind: write.kind,
    trigger: triggerOf(write.event),
    changes: [{ object, path, expected: before ?? null, actual: after ?? null }],
    marks: [shapeOf(object.kind, path), write.id],
    fromMs: write.atMs,
    untilMs: back.write.atMs,
    summarize: (subjects) =>
      `After ${faults}, reconciling ${subjects} ${after === undefined ? 'removes' : 'changes'} ${path} of ` +
      `${formatRef(object)}, which otherwise stays as it is, and only later sets it back.${effect}`,
  };
}
