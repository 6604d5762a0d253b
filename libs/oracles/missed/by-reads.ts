import { formatRef, groupKind, refId, type KubeObject } from '#kube';
import { append, POLLING_MS, ReadIndex, type Checkpoint, type QueueKey, type Reconcile, type Write } from '#trial';
import type { Finding } from '../finding.js';
import type { Trial } from '../oracle.js';
import { Probe, regardlessOfClockAndOrder, regardlessOfWritersOrder } from '../probe.js';
import { FieldSet } from '../state/noise.js';
import { collisionOf } from './collision.js';
import { findCause } from './miss-cause.js';
import { findTrigger, type Attribution } from './miss-trigger.js';
import { failedRequest, Misses, missedWrite, swallowedError, type Staleness } from './misses.js';

/** Follows what each key last read, and probes a key when that has changed and nothing has woken it. */
export async function missesByReads(trial: Trial): Promise<Misses> {
  const tracker = new ReadTracker(trial);
  for (const [index, at] of trial.seen.checkpoints.entries())
    if (tracker.advanceTo(at) && index >= trial.carriedOver) await tracker.probeSuspects(at);
  const { misses } = tracker;
  // No watch would mend a field that two keys disagree on.
  const contested = new FieldSet(misses.collisions.flatMap(({ fields = [] }) => fields));
  misses.findings = misses.findings.filter(({ fields = [] }) => !fields.every((field) => contested.overlaps(field)));
  return misses;
}

class ReadTracker {
  readonly misses = new Misses();
  private index = new ReadIndex<QueueKey>();
  private readonly latest = new Map<QueueKey, Reconcile>();
  /** For each key to probe, the writes that it has not seen, by object. */
  private readonly suspects = new Map<QueueKey, Map<string, Write[]>>();
  private readonly missedKeys = new Map<Write, QueueKey[]>();
  private previous: Checkpoint;

  constructor(private readonly trial: Trial) {
    this.previous = trial.seen.beginning;
  }

  /** True if there is something to probe. */
  advanceTo(at: Checkpoint): boolean {
    const { reconciles, writes } = this.trial.seen;
    const { previous, latest, suspects, misses } = this;
    if (at.starts !== previous.starts && previous.starts > 0) {
      this.index = new ReadIndex();
      latest.clear();
      suspects.clear();
    }
    const ran = reconciles.slice(previous.reconciles, at.reconciles);
    for (const reconcile of ran) {
      if (misses.stale.size > 0 && !reconcile.failure)
        misses.recover(reconcile.key, reconcile.startedMs, reconcile.event);
      if (reconcile.start === at.starts) latest.set(reconcile.key, reconcile);
    }
    for (const reconcile of ran) {
      const { key } = reconcile;
      if (latest.get(key) !== reconcile) continue;
      this.index.set(key, reconcile.reads);
      if (this.hasSwallowed(key)) suspects.set(key, new Map());
      else if (suspects.size > 0) suspects.delete(key);
    }
    for (let position = previous.position; position < at.position; position++) this.scan(writes[position]!);
    this.previous = at;
    // The retry of one key may yet write what wakes another, and so may the stand-ins.
    return suspects.size > 0 && at.passingRetries === 0 && !at.isBusy;
  }

  async probeSuspects(at: Checkpoint): Promise<void> {
    for (const [key, unseen] of this.suspects) {
      this.misses.probed.add(key);
      const { retryAtMs, requeueAtMs = Infinity } = this.latest.get(key) ?? {};
      if (retryAtMs !== undefined || requeueAtMs - at.atMs <= POLLING_MS || at.suspended.has(key)) continue;
      this.suspects.delete(key);
      if (this.latest.has(key) || (await this.isInScope(key, at))) await this.judge(key, at, [...unseen.values()]);
    }
  }

  private scan(write: Write): void {
    const suspect = (key: QueueKey): void => {
      const unseen = this.suspects.get(key) ?? new Map<string, Write[]>();
      if (unseen.get(write.id)?.at(-1) !== write) append(unseen, write.id, write);
      this.suspects.set(key, unseen);
    };
    this.index.outdatedBy(write, suspect);
    // A key that has never run has read nothing, yet a filter may have kept its own object from it.
    // A restart would show the filter a dropped creation just as it was, so only one that reads could answer otherwise.
    if (!write.before && this.trial.seen.handlers.length === 0) return;
    for (const { controller, isPrimary, filtered } of write.handlings ?? []) {
      const key = filtered && isPrimary && write.after && controller.key(write.after.metadata);
      if (key && !this.latest.has(key)) suspect(key);
    }
  }

  private async judge(key: QueueKey, at: Checkpoint, unseen: Write[][]): Promise<void> {
    const { trial, misses } = this;
    const last = this.latest.get(key);
    const failed = last && this.hasSwallowed(key) ? failedRequest(last) : undefined;
    const probe = await Probe.run(trial, at, { key });
    const { reads = [], failure } = probe.resynced.seen.reconciles[0] ?? {};
    // The probe has seen the present, so only what changes from here on calls for another.
    this.index.set(
      key,
      reads.map((read) => ({ ...read, position: at.position })),
    );
    if (failure?.panic)
      trial.notes.warnings.add(
        `${formatRef(key.ref)} crashed when probed, so a missed reconcile of it could go unnoticed.`,
      );

    const differences = await regardlessOfWritersOrder(trial, at, key, await probe.lasting());
    if (differences.length === 0) return failure ? undefined : misses.recover(key, at.atMs, at.event);
    if (await this.leftScopeEarlier(key, at, unseen)) return;
    const staleness: Staleness = { key, at, probe, differences, mayMend: last?.requeueAtMs !== undefined };
    if (!last) return this.report(staleness, { write: unseen[0]!.at(-1)!, differences });
    const swallowed = (stale: Staleness): Finding | undefined =>
      failed &&
      swallowedError(
        stale,
        last,
        failed,
        `reconcile ${last.failure ? 'returned a terminal error' : 'reported success'}, so it was never retried`,
      );

    const others = unseen.map((history) => history.filter(({ by }) => by !== last)).filter(({ length }) => length > 0);
    const outside = await findTrigger(trial, staleness, others);
    if (outside) {
      const finding =
        outside.write.by && failed && refId(failed.ref) === outside.write.id ? swallowed(staleness) : undefined;
      if (finding) misses.open(key, finding);
      else if (!this.wouldRevive(last, at, probe)) await this.report(staleness, outside);
      return;
    }

    const own = unseen.filter((history) => history.every(({ by }) => by === last));
    if (!failed && own.length === 0) return;
    const certain = { ...staleness, differences: await regardlessOfClockAndOrder(trial, at, last, differences) };
    if (certain.differences.length === 0) return;
    const finding = swallowed(certain);
    if (finding) return misses.open(key, finding);
    const attribution = await findTrigger(trial, certain, own);
    if (attribution) await this.report(certain, attribution);
  }

  private async report(stale: Staleness, { write, differences }: Attribution): Promise<void> {
    const { key, at } = stale;
    const staleness = { ...stale, differences };
    const cause = await findCause(this.trial, at, key, write);
    const collisions = await collisionOf(staleness, write, cause.cause);
    if (collisions.length > 0) {
      this.misses.collisions.push(...collisions);
      return;
    }
    const finding = missedWrite(staleness, write, cause);
    const { explain } = cause;
    if (explain) {
      append(this.missedKeys, write, key);
      finding.explain = async () => {
        const explained = await explain(this.missedKeys.get(write) ?? []);
        const { summarize, blockers } = missedWrite(staleness, write, explained);
        return { summarize, blockers, orderings: explained.orderings };
      };
    }
    // An event that was lost to a crash is reported as that.
    const crashed = write.handlings?.some(({ maps }) => maps.some(({ failure }) => failure?.panic));
    this.misses.open(key, finding, !crashed);
  }

  /** Nothing need wake a deleted key only for it to make something again. */
  private wouldRevive({ key, reads }: Reconcile, at: Checkpoint, probe: Probe): boolean {
    if (probe.writes.some(({ before }) => before)) return false;
    const last = this.trial.seen.writes.findLast(({ id, position }) => id === key.id && position < at.position);
    return last !== undefined && !last.after && reads.every(({ position }) => position > last.position);
  }

  /** False once the key has been probed, which gives it other reads. */
  private hasSwallowed(key: QueueKey): boolean {
    const last = this.latest.get(key);
    if (!last || (last.failure && !last.failure.isTerminal) || last.requests.length === 0) return false;
    return this.index.readsOf(key) === last.reads && failedRequest(last) !== undefined;
  }

  /** Whether a restart would reconcile the key, as far as the filter on its own kind goes. */
  private async isInScope(key: QueueKey, at: Checkpoint, version?: KubeObject): Promise<boolean> {
    const after = version ?? this.trial.stateAt(at).get(key.ref, key.ref);
    if (!after) return true;
    const handlings = await this.trial.deliver(at, { kind: groupKind(key.ref), after });
    return !handlings.some(
      ({ controller, isPrimary, filtered }) => controller === key.controller && isPrimary && filtered,
    );
  }

  /** A filter that shuts an object out for good says that the reconciler is not to look after it. */
  private async leftScopeEarlier(key: QueueKey, at: Checkpoint, unseen: Write[][]): Promise<boolean> {
    if (await this.isInScope(key, at)) return false;
    const wasInScope = async (writes: Write[]): Promise<boolean> => {
      for (const { id, before, after } of writes)
        if (id === key.id && before && after && (await this.isInScope(key, at, before))) return true;
      return false;
    };
    return !(await wasInScope(unseen.flat())) && wasInScope(this.trial.seen.writes.slice(0, at.position));
  }
}
