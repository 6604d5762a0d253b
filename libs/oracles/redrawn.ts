// A password is random in every run, so no final state shows that a fault has replaced it.
import { equal, formatRef, overlaps, refOf, type FieldDiff } from '#kube';
import { isMereLag, perturbationsOf, type Observation, type Write } from '#trial';
import { describeFaults } from './final-state/state-difference.js';
import { shapeOf, triggerOf, type Finding } from './finding.js';
import { isInUse } from './intended/conventions.js';
import { repair } from './missed-reconcile.js';
import type { Oracle, Trial } from './oracle.js';
import { fieldsWritten, wasEstablished } from './writes.js';

export const redrawn: Oracle = {
  kind: 'destructive',
  name: 'replaced secrets',
  needs: ['sees-reconciles'],
  check: (trial) => (trial.choices.length > 0 && trial.seen.writes.some(isRedrawing) ? findRedrawn(trial) : []),
};

/** What a program draws as it starts, such as its webhook's certificate, is not in question. */
function isRedrawing({ kind, by, before, after }: Write): boolean {
  return kind === 'Secret' && by?.key !== undefined && by.drewRandom && before !== undefined && after !== undefined;
}

function replacedBy(write: Write, seen: Observation): FieldDiff[] {
  return fieldsWritten(write, seen).filter(
    (field) => isInUse(field) && field.before !== undefined && field.after !== undefined,
  );
}

async function findRedrawn(trial: Trial): Promise<Finding[]> {
  const { seen } = trial;
  const faults = perturbationsOf(trial.choices);
  const baseline = await (await trial.baseline()).once(repair);
  // After a crash or a failure, it may rightly begin again what it had not finished.
  const mayBeginAgain = (write: Write): boolean => !isMereLag(faults) && !wasEstablished(write, seen);
  const findings: Finding[] = [];
  for (const write of seen.writes.filter(isRedrawing)) {
    const usual = baseline.seen.writes.filter(({ id }) => id === write.id);
    if (!usual.some(({ by }) => by?.drewRandom) || mayBeginAgain(write)) continue;
    const replacedAnyway = usual.flatMap((other) => replacedBy(other, baseline.seen));
    const lost = replacedBy(write, seen).filter(
      ({ path }) => !replacedAnyway.some((other) => overlaps(other.path, path)),
    );
    if (lost.length > 0 && (await isRandom(write, lost, trial)))
      findings.push(findingOf(write, lost, describeFaults(faults)));
  }
  return findings;
}

/** The same reconcile may draw one field and work out another. */
async function isRandom({ id }: Write, fields: readonly FieldDiff[], trial: Trial): Promise<boolean> {
  const { seen } = await trial.again({ variant: 1 });
  const again = seen.writes.filter((write) => write.id === id).flatMap((write) => replacedBy(write, seen));
  return fields.some(({ path, after }) => again.some((other) => other.path === path && !equal(other.after, after)));
}

function findingOf(write: Write, lost: readonly FieldDiff[], faults: string): Finding {
  const object = refOf(write.after!);
  return {
    kind: 'destructive',
    cause: 'redrawn',
    severity: 'error',
    subject: write.by?.key?.ref,
    triggerKind: write.kind,
    trigger: triggerOf(write.event),
    changes: lost.map(({ path, before, after }) => ({ object, path, expected: before, actual: after })),
    marks: lost.map(({ path }) => shapeOf(object.kind, path)),
    fromMs: write.atMs,
    summarize: (subjects) =>
      `After ${faults}, reconciling ${subjects} draws a new ${lost[0]!.path} for ${formatRef(object)}, which otherwise keeps its first.`,
  };
}
