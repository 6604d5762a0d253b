// Two keys that each wait for somebody's answer before they write undo each other too slowly to look like a loop.
import { formatRef, refOf, type FieldDiff } from '#kube';
import { groupBy, type Observation, type Write } from '#trial';
import { triggerOf, type Finding } from './finding.js';
import { isInUse } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle } from './oracle.js';
import { FEWEST_TURNS, fieldsWritten, goesOnToTheEnd, writesAfterLastEvent } from './writes.js';

export const slowDuel: Oracle = {
  kind: 'hot-loop',
  name: 'slow fights',
  needs: ['virtual-clock', 'sees-reconciles'],
  check(trial) {
    if (!isLoopFreeBaseline(trial)) return [];
    const { seen } = trial;
    const updates = writesAfterLastEvent(seen).filter(({ by, before, after }) => by?.key && before && after);
    return groupBy(updates, ({ id }) => id).flatMap((writes) => {
      const turns = writes.slice(-FEWEST_TURNS);
      const field = goesOnToTheEnd(turns, seen) && isTakenInTurns(turns) ? contestedField(turns, seen) : undefined;
      return field ? turns.slice(-2).map((turn) => findingOf(turn, field)) : [];
    });
  },
};

/** Different controllers may hand a field back and forth on purpose, and so may keys that share it by a timer. */
function isTakenInTurns(turns: readonly Write[]): boolean {
  const keys = turns.map(({ by }) => by!.key!);
  const isAlternating = keys[0] !== keys[1] && keys.every((key, index) => key === keys[index % 2]);
  return isAlternating && keys[0]!.controller === keys[1]!.controller && turns.every(({ by }) => !by!.requeueAtMs);
}

function contestedField(turns: readonly Write[], seen: Observation): FieldDiff | undefined {
  const changes = turns.map((turn) => fieldsWritten(turn, seen));
  const isReplacedEachTime = ({ path, before, after }: FieldDiff): boolean =>
    before !== undefined &&
    after !== undefined &&
    changes.every((fields) => fields.some((other) => other.path === path));
  return changes.at(-1)!.filter(isInUse).find(isReplacedEachTime);
}

function findingOf(turn: Write, { path, before, after }: FieldDiff): Finding {
  const object = refOf(turn.after!);
  return {
    kind: 'hot-loop',
    cause: 'fighting',
    severity: 'error',
    subject: turn.by?.key?.ref,
    subjectKind: turn.kind,
    trigger: triggerOf(turn.event),
    changes: [{ object, path, expected: before, actual: after }],
    fromMs: turn.atMs,
    summarize: (subjects) =>
      `The reconciles of ${subjects} replace each other's ${path} of ${formatRef(object)} without end.`,
  };
}
