import { overlaps, refId } from '#kube';
import { append, isOwnCreation, isRace, type Observation, type QueueKey, type Reconcile, type Write } from '#trial';
import { repair } from '../missed-reconcile.js';
import type { Trial } from '../oracle.js';
import { findRejectedWrites } from '../rejected-write.js';
import { fieldsChanged, refsOf, State, type Difference } from '../state/compare-states.js';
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

  /** Whether the reconciler has ever made an object of that id. */
  isChild(id: string): boolean {
    return this.writesTo(id).some(isOwnCreation);
  }

  /** The write that last touched the field. */
  lastWrite({ stableId, path, ref }: Difference): Write | undefined {
    const schema = this.seen.final.kindOf(ref)?.schema;
    return this.writesTo(this.state.realId(stableId)).findLast(({ before, after }) => {
      if (!before || !after) return true;
      return (
        path !== '' &&
        fieldsChanged(before, after, schema, this.state.aliases).some((field) => overlaps(field.path, path))
      );
    });
  }

  /** The object that a key names. */
  objectOf({ ref }: QueueKey): ReturnType<Observation['final']['get']> {
    return this.seen.final.get(ref, ref);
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
