import { formatRef, refId } from '#kube';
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
    if ([wanted, found].some((entry) => entry?.by?.item && actual.unsettled?.has(refId(entry.by.item.ref)))) return [];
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
  'history-dependent': {
    cause: 'history',
    actually: 'after this history',
    otherwise: 'when built from the final inputs alone',
  },
  'order-dependent': { cause: 'list-order', actually: 'in one List order', otherwise: 'in another' },
  'fault-dependent': { cause: 'fault', actually: 'long after a passing fault or delay', otherwise: 'without one' },
};
const LONGEST_QUOTED_VALUE = 40;

export interface Comparing {
  kind: keyof typeof DESCRIPTIONS;
  expected: Run;
  actual: Run;
  scratch: Run;
  /** Says why a difference may be harmless, if it may. */
  excuse?(difference: Difference): string | undefined;
}

export function findingsOf(differences: Blamed[], { kind, expected, actual, scratch, excuse }: Comparing): Finding[] {
  const { cause, actually, otherwise } = DESCRIPTIONS[kind];
  return differences.map((difference) => {
    const subject = difference.writer.item!.ref;
    const awaited = awaitedInput(scratch, actual, difference.writer, difference);
    const reason =
      (awaited && `it waits for a missing ${awaited.type.kind}`) ??
      (difference.reordered && kind !== 'order-dependent' ? 'only the order differs' : excuse?.(difference));
    const change = toChange(difference, expected.state, actual.state);
    const what = change.path ? `${change.path} of ${formatRef(change.object)}` : formatRef(change.object);
    const [found, wanted] = [change.actual, change.expected].map((value) =>
      change.path ? quote(value) : (value ?? 'absent'),
    );
    const contrast =
      found && wanted
        ? `${found} ${actually}, and ${wanted} ${otherwise}`
        : `one thing ${actually}, and another ${otherwise}`;
    // A field that should have followed an edit of the subject went wrong at that edit, not when it was last written.
    const edit = kind === 'history-dependent' ? historyOf(actual, refId(subject)).findLast(({ by }) => !by) : undefined;
    const written = lastWrite(actual, difference);
    const turn = edit && edit.position > (written?.position ?? -1) ? edit : written;
    return {
      kind,
      cause,
      severity: reason ? 'warning' : 'error',
      subject,
      trigger: triggerOf(turn?.origin ?? difference.writer.origin),
      changes: [change],
      fromMs: turn?.atMs ?? actual.world.nowMs,
      summarize: (subjects) =>
        `For ${subjects}, ${what} is ${contrast}${reason ? `; that may be intended, as ${reason}` : ''}.`,
    };
  });
}

/** Nothing for a value too long for a sentence. */
function quote(value: unknown): string | undefined {
  const text = value === null ? 'absent' : JSON.stringify(value);
  return text.length <= LONGEST_QUOTED_VALUE ? text : undefined;
}
