import type { HistoryEvent } from '#events';
import { overlaps, refId } from '#kube';
import { append, isOwnCreation, isRace, type Observation, type QueueKey, type Reconcile, type Write } from '#trial';
import { repair } from '../missed-reconcile.js';
import type { Trial } from '../oracle.js';
import { findRejectedWrites } from '../rejected-write.js';
import { compareStates, fieldsChanged, refsOf, State, type Difference } from '../state/compare-states.js';
import { FieldSet } from '../state/noise.js';
import { findStuckDeletions } from '../stuck-deletion.js';

const NO_KEYS: ReadonlySet<string> = new Set();

/** Where a trial ends up, once its missed keys have been reconciled. */
export class FinalState {
  readonly seen: Observation;
  /** What the reconciler wrote. */
  readonly state: State;
  /** The ids of the keys that are failing, refused or stuck; absent if the reconciler is never idle. */
  unsettled: ReadonlySet<string> | undefined = NO_KEYS;
  /** Those of them that fail only because the server keeps answering Conflict, AlreadyExists or NotFound. */
  wedged = NO_KEYS;
  private writesById: Map<string, Write[]> | undefined;
  private readonly comparisons = new WeakMap<FinalState, FieldSet>();

  constructor(
    readonly trial: Trial,
    readonly repaired: Trial,
  ) {
    this.seen = repaired.seen;
    this.state = writtenState(repaired);
  }

  writesTo(id: string): Write[] {
    if (!this.writesById) {
      this.writesById = new Map();
      for (const write of this.seen.writes) append(this.writesById, write.id, write);
    }
    return this.writesById.get(id) ?? [];
  }

  /** The last write that the log made to the object. */
  lastEdit(id: string): Write | undefined {
    return this.writesTo(id).findLast(({ by, byStandIn }) => !by && !byStandIn);
  }

  differencesFrom(other: FinalState): FieldSet {
    const fields = this.comparisons.get(other) ?? new FieldSet(compareStates(other.state, this.state));
    this.comparisons.set(other, fields);
    return fields;
  }

  /** Whether the reconciler has ever made an object of that id. */
  isChild(id: string): boolean {
    return this.writesTo(id).some(isOwnCreation);
  }

  /** The write that last touched the field. */
  lastWrite(field: Difference): Write | undefined {
    return this.writesTo(this.state.realId(field.stableId)).findLast((write) => this.touches(write, field));
  }

  writesOf(field: Difference): Write[] {
    return this.writesTo(this.state.realId(field.stableId)).filter((write) => this.touches(write, field));
  }

  /** The object that a key names. */
  objectOf({ ref }: QueueKey): ReturnType<Observation['final']['get']> {
    return this.seen.final.get(ref, ref);
  }

  private touches({ before, after }: Write, { path, ref }: Difference): boolean {
    if (!before || !after) return true;
    const schema = this.seen.final.kindOf(ref)?.schema;
    return (
      path !== '' &&
      fieldsChanged(before, after, schema, this.state.aliases).some((field) => overlaps(field.path, path))
    );
  }
}

/** The objects that the reconciler wrote, as the trial left them. */
export function writtenState(trial: Trial): State {
  const { final, writes } = trial.seen;
  return new State(final, refsOf(writes.filter(({ by }) => by)), trial);
}

export function finalStateOf(trial: Trial): Promise<FinalState> {
  return trial.once(classify);
}

async function classify(trial: Trial): Promise<FinalState> {
  const final = new FinalState(trial, await trial.once(repair));
  const { loops, ending, retrying, latest } = final.seen;
  if (loops.length > 0 || ending !== 'idle') {
    final.unsettled = undefined;
    return final;
  }
  const refused = trial
    .once(findRejectedWrites)
    .filter(({ severity, untilMs }) => severity === 'error' && untilMs === undefined);
  const stuck = await trial.once(findStuckDeletions);
  if (refused.length + stuck.length + retrying.size === 0) return final;
  const reported = new Set([...refused, ...stuck].flatMap(({ subject }) => (subject ? refId(subject) : [])));
  const wedged = [...retrying].filter((key) => !reported.has(key.id) && isWedged(latest.get(key), final.seen));
  final.unsettled = new Set([...reported, ...[...retrying].map(({ id }) => id)]);
  final.wedged = new Set(wedged.map(({ id }) => id));
  return final;
}

/** Whether the key's error is one of the server's answers to a race, with nothing left to race against. */
function isWedged(last: Reconcile | undefined, { final }: Observation): boolean {
  const request = last?.failure?.request;
  return (
    request !== undefined && isRace(request.error) && !final.get(request.ref, request.ref)?.metadata.deletionTimestamp
  );
}

/**
 * A key that fails on both sides does not keep the others from being compared. A key that keeps getting AlreadyExists
 * only on the second side is still compared, since its missing writes are the finding.
 */
export function comparable({ unsettled: expected }: FinalState, { unsettled: actual, wedged }: FinalState): boolean {
  if (!expected || !actual) return false;
  return [...expected].every((id) => actual.has(id)) && [...actual].every((id) => expected.has(id) || wedged.has(id));
}

/**
 * False if an edit found its object in one trial only: their results then say nothing about each other. A child that is
 * missing for good is a result itself, and the edits that it would have had do not count.
 */
export function hadSameInputs(trial: Observation, baseline: Observation): boolean {
  const isEdit = (event: HistoryEvent): boolean => event.action === 'update' || baseline.merged.has(event);
  const isMissingChild = ({ ref }: HistoryEvent): boolean =>
    !trial.final.get(ref, ref) && baseline.writes.some((write) => write.id === refId(ref) && isOwnCreation(write));
  return (
    [...baseline.skipped.keys()].every((event) => !isEdit(event) || trial.skipped.has(event)) &&
    [...trial.skipped.keys()].every(
      (event) => !isEdit(event) || baseline.skipped.has(event) || isMissingChild(event),
    ) &&
    [...baseline.merged].every((event) => trial.merged.has(event) || trial.skipped.has(event))
  );
}
