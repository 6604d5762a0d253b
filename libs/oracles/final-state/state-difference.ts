import { formatRef, refId, type ObjectRef } from '#kube';
import type { Perturbation, Write } from '#trial';
import { triggerOf, type FieldChange, type Finding } from '../finding.js';
import { isInUse } from '../intended/conventions.js';
import { explain } from '../intended/index.js';
import { CAUSES, type Blamed, type Comparing } from '../intended/excuse.js';
import { shapeOfDifference, toChange, type Difference } from '../state/compare-states.js';
import { isOwnDeletion } from '../writes.js';
import type { FinalState } from './final-state.js';
import { turningPoints } from './past.js';

const FAULTS: Partial<Record<string, string>> = {
  timing: 'events in quick succession',
  'stale-cache': 'a read from a lagging cache',
  restart: 'a restart',
  'api-error': 'a failed call',
  relist: 'a broken watch',
  'cache-rewind': 'a restart on a lagging API server',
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
    const replacer = wanted?.byStandIn ? skippedReplacement(difference, expected, actual)?.by : undefined;
    if (replacer?.key && !expected.unsettled?.has(replacer.key.id))
      return [{ ...difference, writer: replacer, key: replacer.key }];
    const writer = (found?.by?.key ? found : wanted)?.by;
    if (!writer?.key || isOutsideEdit(wanted) || isUnsettled(wanted) || isUnsettled(found)) return [];
    if (found?.byStandIn || wanted?.byStandIn) return [];
    const isInput = !actual.isChild(actual.state.realId(difference.stableId));
    return isOutsideEdit(found) && !(inputsCount && isInput) ? [] : [{ ...difference, writer, key: writer.key }];
  });
}

/** A reconciler may roll Pods itself, by deleting each for Kubernetes to make anew. It then answers for one that it left. */
function skippedReplacement(difference: Difference, expected: FinalState, actual: FinalState): Write | undefined {
  if (difference.path === '' || !isInUse(difference)) return undefined;
  const deletionsIn = (side: FinalState): Write[] =>
    side.writesTo(side.state.realId(difference.stableId)).filter(isOwnDeletion);
  return deletionsIn(expected)[deletionsIn(actual).length];
}

function isOutsideEdit(write: Write | undefined): boolean {
  return write !== undefined && !write.by && write.before !== undefined && write.after !== undefined;
}

/** A finding for each difference, but for those that are certainly intended. Those are counted. */
export async function findingsOf(differences: Blamed[], comparing: Described): Promise<Map<Blamed, Finding>> {
  const findings = new Map<Blamed, Finding>();
  if (differences.length === 0) return findings;
  const explanations = await explain(differences, comparing);
  for (const difference of differences) {
    const { reason, isCertain, path } = explanations.get(difference) ?? {};
    if (reason && isCertain)
      comparing.baseline.notes.accept(comparing.kind, difference.ref, difference.path, reason, path);
    else findings.set(difference, findingOf(difference, comparing, reason));
  }
  return findings;
}

function findingOf(difference: Blamed, comparing: Described, reason: string | undefined): Finding {
  const { kind, expected, actual } = comparing;
  const change = toChange(difference, expected.state, actual.state);
  const sentence = difference.missingFrom
    ? describeBrokenCopy(change, difference.missingFrom, comparing)
    : describe(change, difference.key.ref, comparing);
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

export function describeFaults(faults: readonly Perturbation[] = []): string {
  return FAULTS[faults.join()] ?? 'a passing fault or delay';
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

function describeBrokenCopy({ object, path }: FieldChange, holder: ObjectRef, comparing: Described): string {
  const [actually, otherwise] = circumstances(comparing);
  return `${formatRef(holder)} does not match ${path} of ${formatRef(object)} ${actually}, and does ${otherwise}`;
}

function circumstances({ kind, faults }: Described): [actually: string, otherwise: string] {
  if (kind === 'history-dependent') return ['after this history', 'when built from the final inputs alone'];
  if (kind === 'order-dependent') return ['in one List order', 'in another'];
  return [`long after ${describeFaults(faults)}`, 'otherwise'];
}

/** Nothing for a value too long for a sentence, unless it is enough to say that there is one. */
function quote(value: unknown, other: unknown): string | undefined {
  const text = value === null ? 'absent' : JSON.stringify(value);
  if (text.length <= LONGEST_QUOTED_VALUE) return text;
  return other === null ? 'set' : undefined;
}
