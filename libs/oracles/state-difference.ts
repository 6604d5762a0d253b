import { formatRef } from '#kube';
import type { Call, Entry } from '#runtime';
import { awaitedInput } from './awaited-input.js';
import { toChange, type Difference } from './compare-states.js';
import { triggerOf, type Finding } from './finding.js';
import { historyOf, lastWrite, type Run } from './run.js';

/** A difference between two final states for which the reconciler answers. */
export interface Blamed extends Difference {
  writer: Call;
}

/**
 * Keeps the differences in what the reconciler wrote. Where an outside writer had the last word, the two raced, and
 * either result is right; but with `inputsCount`, a reconciler must hold its own against edits to its inputs.
 */
export function blame(differences: Difference[], expected: Run, actual: Run, inputsCount: boolean): Blamed[] {
  return differences.flatMap((difference) => {
    const [wanted, found] = [lastWrite(expected, difference), lastWrite(actual, difference)];
    const writer = (found?.by?.item ? found : wanted)?.by;
    if (!writer?.item || isOutsideEdit(wanted)) return [];
    const isInput = !historyOf(actual, actual.state.realId(difference.stableId)).some(
      ({ by, before }) => by && !before,
    );
    return isOutsideEdit(found) && !(inputsCount && isInput) ? [] : [{ ...difference, writer }];
  });
}

function isOutsideEdit(entry: Entry | undefined): boolean {
  return entry !== undefined && !entry.by && entry.before !== undefined && entry.after !== undefined;
}

const DESCRIPTIONS = {
  'history-dependent': { cause: 'history', contrast: 'after this history than when built from the same final inputs' },
  'order-dependent': { cause: 'list-order', contrast: 'when Lists come in another order' },
  'fault-dependent': { cause: 'fault', contrast: 'after a passing fault or delay than without one' },
};

export interface Comparing {
  kind: keyof typeof DESCRIPTIONS;
  expected: Run;
  actual: Run;
  scratch: Run;
  /** Says why a difference may be harmless, if it may. */
  excuse?(difference: Difference): string | undefined;
}

export function findingsOf(differences: Blamed[], { kind, expected, actual, scratch, excuse }: Comparing): Finding[] {
  const { cause, contrast } = DESCRIPTIONS[kind];
  return differences.map((difference) => {
    const { writer } = difference;
    const awaited = awaitedInput(scratch, actual, writer, difference);
    const reason =
      (awaited && `it waits for a missing ${awaited.type.kind}`) ??
      (difference.reordered && kind !== 'order-dependent' ? 'only the order differs' : excuse?.(difference));
    const change = toChange(difference, expected.state, actual.state);
    const object = formatRef(change.object);
    const what = change.path
      ? `${change.path} of ${object} differs`
      : `${object} is ${change.actual ? 'left over' : 'missing'}`;
    return {
      kind,
      cause,
      severity: reason ? 'warning' : 'error',
      subject: writer.item!.ref,
      trigger: triggerOf(lastWrite(actual, difference)?.origin ?? writer.origin),
      changes: [change],
      fromMs: lastWrite(actual, difference)?.atMs ?? actual.world.nowMs,
      summarize: (subjects) =>
        `${subjects} ended up otherwise ${contrast}: ${what}${reason ? `, which may be intended, as ${reason}` : ''}.`,
    };
  });
}
