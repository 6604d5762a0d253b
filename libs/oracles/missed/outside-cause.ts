// Why a key went stale between two checkpoints, where nothing can be seen but the reconciler's requests.
import { formatRef, refId, refOf, type ObjectRef } from '#kube';
import { enumerate, groupBy, objectOf, type Checkpoint, type QueueKey, type Write } from '#trial';
import type { Finding } from '../finding.js';
import type { Trial } from '../oracle.js';
import { refsOf, State } from '../state/compare-states.js';
import { narrowBlockers } from './blockers.js';
import { noWatch } from './miss-cause.js';
import { causedBy, findTrigger } from './miss-trigger.js';
import { failedRequest, missedWrite, swallowedError, type MissCause, type Staleness } from './misses.js';

/** A handler that stops early may meet its blocker last, and so get through by the luck of Go's map order. */
const LOOKS = 3;
const MOST_TRIES = 10;

/** With no checkpoint `before`, they were stale from the start. */
export async function explainFromOutside(
  trial: Trial,
  before: Checkpoint | undefined,
  stale: Staleness[],
): Promise<[QueueKey, Finding][]> {
  const findings: [QueueKey, Finding][] = [];
  const unexplained: Staleness[] = [];
  for (const staleness of stale) {
    const finding = swallowed(trial, before, staleness);
    if (finding) findings.push([staleness.key, finding]);
    else unexplained.push(staleness);
  }
  // With no event before it, the second start merely does something that the first did not.
  if (!before) return findings;
  for (const alike of groupBy(unexplained, ({ key }) => key.controller)) {
    const together = { ...alike[0]!, differences: alike.flatMap(({ differences }) => differences) };
    const writes = trial.seen.writes.slice(before.position, together.at.position);
    const trigger = await triggerAmong(trial, writes, together);
    if (!trigger) continue;
    const { isCertain, ...cause } = await causeOf(
      trial,
      before,
      trigger,
      together,
      alike.map(({ key }) => key.ref),
    );
    if (together.mayMend) cause.reason += '. Its metrics show timers or retries, which may mend this later';
    for (const staleness of alike)
      findings.push([
        staleness.key,
        missedWrite({ ...staleness, mayMend: staleness.mayMend || !isCertain }, trigger, cause),
      ]);
  }
  return findings;
}

function swallowed({ seen }: Trial, before: Checkpoint | undefined, staleness: Staleness): Finding | undefined {
  const { key, at } = staleness;
  const inWindow = ({ startedMs, start }: { startedMs: number; start: number }): boolean =>
    startedMs <= at.atMs && start === at.starts && startedMs >= (before?.atMs ?? 0);
  const last = seen.reconciles.findLast((reconcile) => reconcile.key === key && inWindow(reconcile));
  const failed = last && failedRequest(last);
  if (!last || !failed?.injected) return undefined;
  // Without metrics, a slow retry looks like none.
  if (at.metrics) return swallowedError(staleness, last, failed, 'it was never tried again');
  return swallowedError(
    { ...staleness, mayMend: true },
    last,
    failed,
    'in the time that Relist waited it was not tried again',
  );
}

/** Of outside writes that came together, the one whose undoing leaves nothing stale. */
async function triggerAmong(trial: Trial, writes: Write[], staleness: Staleness): Promise<Write | undefined> {
  const outside = writes.filter(({ by, collected, kind }) => !by && !collected && trial.seen.requestedKinds.has(kind));
  const histories = groupBy(outside, ({ id }) => id).reverse();
  const attribution = histories.length > 1 ? await findTrigger(trial, staleness, histories) : undefined;
  return attribution?.write ?? outside.at(-1);
}

async function causeOf(
  trial: Trial,
  before: Checkpoint,
  trigger: Write,
  staleness: Staleness,
  subjects: ObjectRef[],
): Promise<MissCause & { isCertain: boolean }> {
  const { kind } = objectOf(trigger);
  if (!trial.seen.watchedKinds.has(trigger.kind)) return { ...noWatch(kind), isCertain: true };
  const isOwnEvent = subjects.some((subject) => refId(subject) === trigger.id);
  const concerned = new Set([...subjects, ...staleness.differences.map(({ ref }) => ref)].map(refId));
  const reactions = trial.seen.writes
    .slice(before.position, staleness.at.position)
    .filter(({ by, id }) => by && concerned.has(id));
  if (isOwnEvent && reactions.length === 0)
    return {
      cause: 'filtered',
      reason: `${kind} objects are watched, but it did not act on that event`,
      isCertain: true,
    };

  const blockers = await findBlockers(trial, before, staleness, subjects);
  if (blockers.length > 0) {
    const reason = `it ignores that event while ${enumerate(blockers.map(formatRef))} ${blockers.length > 1 ? 'exist' : 'exists'}`;
    return { cause: 'early-return', reason, blockers, isCertain: true };
  }
  if (reactions.length === 0)
    return {
      cause: 'not-mapped',
      reason: `${kind} objects are watched, but that event is filtered out or not mapped to the key`,
      isCertain: true,
    };
  // Some reconcilers treat what they find at their start differently from what is created later, and mean to. Those
  // do more on a restart whether or not they have reacted before.
  const mayBeMeant = isOwnEvent && !trigger.before && (await causedBy(trial, staleness, reactions)).length === 0;
  return { cause: 'unfinished', reason: 'it reacted, but a restart does more', isCertain: !mayBeMeant };
}

/** The neighbours without which it does react to the trigger. None, if it ignores that either way. */
async function findBlockers(
  trial: Trial,
  before: Checkpoint,
  { at, differences }: Staleness,
  subjects: ObjectRef[],
): Promise<ObjectRef[]> {
  const { steps: all } = trial.seen.schedule;
  const countUpTo = ({ event }: Checkpoint): number => all.findIndex((step) => step.event === event) + 1;
  const steps = all.slice(countUpTo(before), countUpTo(at));
  const involved = new Set(
    [...subjects, ...steps.map(({ event }) => event.ref), ...differences.map(({ ref }) => ref)].map(refId),
  );
  const neighbours = trial
    .stateAt(before)
    .list(subjects[0]!)
    .map(refOf)
    .filter((ref) => !involved.has(refId(ref)));

  async function staysStale(kept: ObjectRef[]): Promise<boolean> {
    const edits = neighbours.filter((ref) => !kept.includes(ref)).map((ref) => ({ ref, object: undefined }));
    const resynced = await trial.resync(before, { edits, steps });
    const { writes, final } = resynced.seen;
    const state = new State(final, refsOf(writes.filter(({ by }) => by)), resynced);
    const reactions = writes.slice(before.position).filter(({ by, event }) => by && event !== before.event);
    const written = reactions.map((write) => refOf(objectOf(write)));
    return !differences.every(({ stableId, ref, path }) =>
      written.some((other) => state.stableId(other) === stableId || (path === '' && other.kind === ref.kind)),
    );
  }
  async function blocks(kept: ObjectRef[]): Promise<boolean> {
    const looks = Array.from({ length: trial.abilities.has('deterministic') ? 0 : LOOKS - 1 }, () => kept);
    return (await staysStale(kept)) || (await trial.sideBySide(looks, staysStale)).includes(true);
  }

  if (neighbours.length === 0 || (await blocks([])) || !(await blocks(neighbours))) return [];
  return narrowBlockers(neighbours, blocks, MOST_TRIES);
}
