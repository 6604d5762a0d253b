import { formatRef, refId, type ObjectRef } from '#kube';
import { touches, type Perturbation, type Write } from '#trial';
import { triggerOf, type FieldChange, type Finding } from '../finding.js';
import { findExcuse } from '../intended/index.js';
import type { Blamed, Comparing } from '../intended/excuse.js';
import { readsOf } from '../presumed-reads.js';
import { shapeOfDifference, toChange, type Difference } from '../state/compare-states.js';
import type { FinalState } from './final-state.js';

const CAUSES = { 'history-dependent': 'history', 'order-dependent': 'list-order', 'fault-dependent': 'fault' };
const FAULTS: Partial<Record<string, string>> = {
  timing: 'events in quick succession',
  'stale-cache': 'a read from a lagging cache',
  restart: 'a restart',
  'api-error': 'a failed call',
};
const LONGEST_QUOTED_VALUE = 40;

type Described = Comparing & { faults?: readonly Perturbation[] };

/**
 * Keeps the differences in what the reconciler wrote. Where an outside writer had the last word, the two raced, and
 * either result is right; but with `inputsCount`, a reconciler must hold its own against edits to its inputs.
 */
export function blame(
  differences: Difference[],
  expected: FinalState,
  actual: FinalState,
  inputsCount: boolean,
): Blamed[] {
  const isUnsettled = (write: Write | undefined): boolean => {
    const id = write?.by?.key?.id;
    return id !== undefined && expected.unsettled?.has(id) === true && !expected.wedged.has(id);
  };
  return differences.flatMap((difference) => {
    const wanted = expected.lastWrite(difference);
    const found = actual.lastWrite(difference);
    const writer = (found?.by?.key ? found : wanted)?.by;
    if (!writer?.key || isOutsideEdit(wanted) || isUnsettled(wanted) || isUnsettled(found)) return [];
    const isInput = !actual.isChild(actual.state.realId(difference.stableId));
    return isOutsideEdit(found) && !(inputsCount && isInput) ? [] : [{ ...difference, writer, key: writer.key }];
  });
}

function isOutsideEdit(write: Write | undefined): boolean {
  return write !== undefined && !write.by && write.before !== undefined && write.after !== undefined;
}

/** `excuse` is a reason of the caller's for which the difference is only a warning. */
export async function findingOf(
  difference: Blamed,
  comparing: Described,
  excuse: string | undefined,
): Promise<Finding> {
  const { kind, expected, actual } = comparing;
  const reason = (await findExcuse(difference, comparing)) ?? excuse;
  const change = toChange(difference, expected.state, actual.state);
  const sentence = describe(change, difference.key.ref, comparing);
  return {
    kind,
    cause: CAUSES[kind],
    severity: reason ? 'warning' : 'error',
    subject: difference.key.ref,
    changes: [change],
    fields: [difference],
    ...wentWrongAt(turningPoints(difference, comparing).at(-1), difference, actual),
    summarize: (subjects) => `For ${subjects}, ${sentence}${reason ? `; that may be intended, as ${reason}` : ''}.`,
  };
}

export function wentWrongAt(
  write: Write | undefined,
  difference: Blamed,
  actual: FinalState,
): Pick<Finding, 'trigger' | 'fromMs' | 'marks'> {
  const trigger = triggerOf(write?.event ?? difference.writer.event);
  // Fields of one object that went wrong at one event are one fault.
  const marks = [shapeOfDifference(difference), `${difference.stableId} ${trigger?.sequence}`];
  return { trigger, fromMs: write?.atMs ?? actual.seen.end.atMs, marks };
}

/**
 * The writes at which the field may have gone wrong, oldest first. One that should have followed a change went wrong at
 * that change, and not when it was last written.
 */
export function turningPoints(difference: Blamed, { kind, expected, actual }: Comparing): Write[] {
  const written = actual.lastWrite(difference);
  const due = expected.lastWrite(difference);
  if (kind !== 'history-dependent') {
    const later = (due?.event?.sequence ?? 0) > (written?.event?.sequence ?? 0) ? due : written;
    return later ? [later] : [];
  }
  if (written && !written.by && written.before) return [written];
  const isLaterInput = ({ by, position }: Write): boolean => !by && position > (written?.position ?? -1);
  const edits = actual.writesTo(difference.key.id).filter(isLaterInput);
  if (edits.length > 0) return edits;
  const reads = [...(due?.by?.reads ?? []), ...readsOf(expected.repaired, difference.key)];
  const inputs = actual.seen.writes.filter(
    (write) => isLaterInput(write) && reads.some((read) => touches(write, read)),
  );
  return inputs.length > 0 || !written ? inputs : [written];
}

function describe({ object, path, expected, actual }: FieldChange, subject: ObjectRef, comparing: Described): string {
  const [actually, otherwise] = circumstances(comparing);
  if (!path) {
    const [found, wanted] = actual ? ['left over', 'does not exist'] : ['missing', 'exists'];
    return `${formatRef(object)} is ${found} ${actually}, and ${wanted} ${otherwise}`;
  }
  const field = refId(object) === refId(subject) ? path : `${path} of ${formatRef(object)}`;
  const found = quote(actual, expected);
  const wanted = quote(expected, actual);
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
  if (text.length <= LONGEST_QUOTED_VALUE) return text;
  return other === null ? 'set' : undefined;
}
