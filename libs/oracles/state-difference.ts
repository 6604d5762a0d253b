import { formatRef, refId, type ObjectRef } from '#kube';
import { touches, type Entry, type Perturbation } from '#runtime';
import { toChange, type Difference } from './compare-states.js';
import { triggerOf, type FieldChange, type Finding } from './finding.js';
import { EXCUSES } from './intended/index.js';
import { sameItem, type Blamed, type Comparing } from './intended/suspect.js';
import { historyOf, lastWrite, type Run } from './run.js';

/**
 * Keeps the differences in what the reconciler wrote. Where an outside writer had the last word, the two raced, and
 * either result is right; but with `inputsCount`, a reconciler must hold its own against edits to its inputs.
 */
export function blame(differences: Difference[], expected: Run, actual: Run, inputsCount: boolean): Blamed[] {
  const isUnsettled = (id: string): boolean | undefined => expected.unsettled?.has(id) && !expected.wedged.has(id);
  return differences.flatMap((difference) => {
    const [wanted, found] = [lastWrite(expected, difference), lastWrite(actual, difference)];
    const writer = (found?.by?.item ? found : wanted)?.by;
    if (!writer?.item || isOutsideEdit(wanted)) return [];
    if ([wanted, found].some((entry) => entry?.by?.item && isUnsettled(refId(entry.by.item.ref)))) return [];
    const isInput = !historyOf(actual, actual.state.realId(difference.stableId)).some(
      ({ by, before }) => by && !before,
    );
    return isOutsideEdit(found) && !(inputsCount && isInput) ? [] : [{ ...difference, writer }];
  });
}

function isOutsideEdit(entry: Entry | undefined): boolean {
  return entry !== undefined && !entry.by && entry.before !== undefined && entry.after !== undefined;
}

const CAUSES = { 'history-dependent': 'history', 'order-dependent': 'list-order', 'fault-dependent': 'fault' };
const FAULTS: Partial<Record<string, string>> = {
  timing: 'events in quick succession',
  'stale-cache': 'a read from a lagging cache',
  restart: 'a restart',
  'api-error': 'a failed call',
};
const LONGEST_QUOTED_VALUE = 40;

type Described = Comparing & { faults?: readonly Perturbation[] };

/** `excuse` adds to the reasons for which a difference is only a warning. */
export function findingsOf(
  differences: Blamed[],
  comparing: Described,
  excuse: (difference: Blamed) => string | undefined,
): Finding[] {
  const { kind, expected, actual } = comparing;
  return differences.map((difference) => {
    const subject = difference.writer.item!.ref;
    const reason =
      EXCUSES.reduce<string | undefined>((found, next) => found ?? next(difference, comparing), undefined) ??
      excuse(difference);
    const change = toChange(difference, expected.state, actual.state);
    const sentence = describe(change, subject, comparing);
    const turn = turningPoint(difference, comparing);
    return {
      kind,
      cause: CAUSES[kind],
      severity: reason ? 'warning' : 'error',
      subject,
      trigger: triggerOf(turn?.origin ?? difference.writer.origin),
      changes: [change],
      fromMs: turn?.atMs ?? actual.world.nowMs,
      summarize: (subjects) => `For ${subjects}, ${sentence}${reason ? `; that may be intended, as ${reason}` : ''}.`,
    };
  });
}

/** A field that should have followed a change went wrong at that change, not when it was last written. */
function turningPoint(difference: Blamed, { kind, expected, actual }: Comparing): Entry | undefined {
  const written = lastWrite(actual, difference);
  if (kind !== 'history-dependent') {
    const due = lastWrite(expected, difference);
    return (due?.origin?.sequence ?? 0) > (written?.origin?.sequence ?? 0) ? due : written;
  }
  if (written && !written.by && written.before) return written;
  const later = actual.world.journal.slice((written?.position ?? -1) + 1).filter(({ by }) => !by);
  const subjectId = refId(difference.writer.item!.ref);
  const calls = [lastWrite(expected, difference)?.by, sameItem(expected, difference.writer)?.last];
  const reads = calls.flatMap((call) => call?.reads ?? []);
  return (
    later.findLast(({ id }) => id === subjectId) ??
    later.findLast((entry) => reads.some((read) => touches(entry, read))) ??
    written
  );
}

function describe({ object, path, expected, actual }: FieldChange, subject: ObjectRef, comparing: Described): string {
  const [actually, otherwise] = circumstances(comparing);
  if (!path) {
    const [found, wanted] = actual ? ['left over', 'does not exist'] : ['missing', 'exists'];
    return `${formatRef(object)} is ${found} ${actually}, and ${wanted} ${otherwise}`;
  }
  const field = refId(object) === refId(subject) ? path : `${path} of ${formatRef(object)}`;
  const [found, wanted] = [quote(actual, expected), quote(expected, actual)];
  return found && wanted
    ? `${field} is ${found} ${actually}, and ${wanted} ${otherwise}`
    : `${field} has one value ${actually}, and another ${otherwise}`;
}

function circumstances({ kind, faults }: Described): [actually: string, otherwise: string] {
  if (kind === 'history-dependent') return ['after this history', 'when built from the final inputs alone'];
  if (kind === 'order-dependent') return ['in one List order', 'in another'];
  return [`long after ${FAULTS[faults?.join() ?? ''] ?? 'a passing fault or delay'}`, 'otherwise'];
}

/** Nothing for a value too long for a sentence, unless it is enough to say that there is one. */
function quote(value: unknown, other: unknown): string | undefined {
  const text = value === null ? 'absent' : JSON.stringify(value);
  return text.length <= LONGEST_QUOTED_VALUE ? text : other === null ? 'set' : undefined;
}
