import { formatRef, groupKind, refId, refOf } from '#kube';
import { isControlPlane, objectOf, runFilter, type Call, type Entry, type Item } from '#runtime';
import type { Difference } from './compare-states.js';
import { isCrash } from './crash.js';
import type { MapExperiment } from './early-return.js';
import { actionOf, triggerOf, triggerOfEntry, type Finding } from './finding.js';
import { describeAttempt, failedAttempt, findCause } from './miss-cause.js';
import { findTrigger, regardlessOfClockAndOrder, type Attribution } from './miss-trigger.js';
import { failedByChance, type Oracle, type Scene } from './oracle.js';
import { Probe } from './probe.js';
import { ReadIndex } from './read-index.js';

const EXCUSING_REQUEUE_MS = 5 * 60_000;
/** How soon Kubernetes follows one write with another, as a Pod's with its Deployment's status. */
const FOLLOW_UP_MS = 5000;

interface Miss {
  finding: Finding;
  experiment?: MapExperiment;
  /** The event was lost to a crash, which is reported as that. */
  crashed?: boolean;
}

/** Finds keys that should have been woken: their inputs changed, and a reconcile now would change something. */
export class MissedReconcile implements Oracle {
  /** The findings of keys that are still stale. */
  readonly stale = new Map<Item, Finding[]>();
  private index = new ReadIndex<Item>();
  private readonly reconciled = new Set<Item>();
  /** For each key to probe, the changes that it has not seen, by object. */
  private readonly suspects = new Map<Item, Map<string, Entry[]>>();

  private scanned: number;

  constructor(private readonly scene: Scene) {
    this.scanned = scene.world.journal.length;
  }

  called({ item, outcome }: Call): void {
    if (!item) return;
    this.reconciled.add(item);
    this.suspects.delete(item);
    if (outcome === 'returned') this.recover(item);
  }

  get isIdle(): boolean {
    return this.suspects.size === 0 && this.stale.size === 0;
  }

  /** Takes over one key from an idle oracle. */
  resume(idle: MissedReconcile, item: Item, earlier: Item): void {
    const reads = idle.index.readsOf(earlier);
    if (reads) this.index.set(item, reads);
  }

  restarted(): void {
    this.index = new ReadIndex();
    this.reconciled.clear();
    this.suspects.clear();
    this.scanned = this.scene.world.journal.length;
  }

  atRest(): Promise<void> | undefined {
    const { world, manager } = this.scene;
    for (const item of this.reconciled) {
      this.index.set(item, item.last!.reads);
      if (this.swallowed(item)) this.suspects.set(item, new Map());
    }
    this.reconciled.clear();
    for (; this.scanned < world.journal.length; this.scanned++) this.scan(world.journal[this.scanned]!);
    if (this.suspects.size === 0) return undefined;
    // The retry of one key may yet write what wakes another.
    for (const item of manager.timers.retrying) if (failedByChance(item.last)) return undefined;
    return this.probeSuspects();
  }

  private scan(entry: Entry): void {
    const suspect = (item: Item): void => {
      const changes = this.suspects.get(item) ?? new Map<string, Entry[]>();
      const history = changes.get(entry.id) ?? [];
      if (history.at(-1) !== entry) history.push(entry);
      this.suspects.set(item, changes.set(entry.id, history));
    };
    this.index.outdatedBy(entry, suspect);
    // A key that has never run has read nothing, yet a filter may have kept its own object from it.
    for (const { controller, source, filtered } of entry.handlings ?? []) {
      if (!filtered || source !== controller.reconciler.for || !entry.after) continue;
      const item = controller.item(entry.after.metadata);
      if (!item.last && this.inScope(item)) suspect(item);
    }
  }

  private async probeSuspects(): Promise<void> {
    const { world, manager } = this.scene;
    const experiments = new Map<Call | object, { experiment: MapExperiment; misses: [Item, Finding][] }>();
    for (const [item, changes] of this.suspects) {
      const requeueSoon = item.requeueAtMs !== undefined && item.requeueAtMs - world.nowMs <= EXCUSING_REQUEUE_MS;
      if (item.retryAtMs !== undefined || requeueSoon || manager.suspended.has(item)) continue;
      this.suspects.delete(item);
      const miss = await this.judge(item, [...changes.values()]);
      if (!miss || !this.open(item, miss) || !miss.experiment || !this.scene.explain) continue;
      const group = experiments.get(miss.experiment.list) ?? { experiment: miss.experiment, misses: [] };
      group.misses.push([item, miss.finding]);
      experiments.set(miss.experiment.list, group);
    }
    for (const { experiment, misses } of experiments.values()) {
      const orderings = await experiment.orderings(misses.map(([item]) => item));
      for (const [, finding] of misses) finding.orderings = orderings;
    }
  }

  private async judge(item: Item, changes: Entry[][]): Promise<Miss | undefined> {
    const { world } = this.scene;
    const swallowed = this.swallowed(item);

    const probe = await Probe.run(world, item);
    // The probe has seen the present, so only what changes from here on calls for another.
    this.index.set(
      item,
      probe.call.reads.map((read) => ({ ...read, position: world.journal.length })),
    );
    if (isCrash(probe.call)) {
      world.observations.warnings.add(
        `${formatRef(item.ref)} crashed when probed, so a missed reconcile of it could go unnoticed.`,
      );
    }
    const differences = await probe.lasting();
    if (differences.length === 0) return void (probe.call.outcome === 'returned' && this.recover(item));
    if (this.leftScopeEarlier(item, changes)) return undefined;
    if (!item.last) return this.missed(item, probe, { entry: changes[0]!.at(-1)!, differences });

    const isOwn = (history: Entry[]): boolean => history.every((entry) => entry.by === item.last);
    const others = changes
      .map((history) => history.filter((entry) => entry.by !== item.last))
      .filter((history) => history.length > 0);
    const outside = await findTrigger(world, item, probe, differences, others);
    if (outside && swallowed && refId(failedAttempt(item.last)!.ref) === outside.entry.id && outside.entry.by)
      return { finding: this.carriedOn(item, probe, differences) };
    if (outside) return this.wouldRevive(item, probe) ? undefined : this.missed(item, probe, outside);

    const own = changes.filter(isOwn);
    if (!swallowed && own.length === 0) return undefined;
    const certain = await regardlessOfClockAndOrder(world, item, differences);
    if (certain.length === 0) return undefined;
    if (swallowed) return { finding: this.carriedOn(item, probe, certain) };
    const attribution = await findTrigger(world, item, probe, certain, own);
    return attribution && this.missed(item, probe, attribution);
  }

  private async missed(item: Item, probe: Probe, { entry, differences }: Attribution): Promise<Miss> {
    const { cause, reason, experiment, delivery, blockers } = await findCause(
      this.scene.world,
      item,
      entry,
      this.scene.explain,
    );
    const what = `${formatRef(refOf(objectOf(entry)))} was ${actionOf(entry)}d${writerOf(entry, item)}`;
    const finding: Finding = {
      ...this.describe(item, probe, differences),
      cause,
      delivery,
      blockers,
      triggerKind: entry.kind,
      trigger: triggerOfEntry(entry),
      fromMs: entry.atMs,
      summarize: (subjects) => `${subjects} went stale when ${what}: ${reason}.`,
    };
    return { finding, experiment, crashed: entry.handlings?.some(({ maps }) => maps.some(isCrash)) };
  }

  private carriedOn(item: Item, probe: Probe, differences: Difference[]): Finding {
    const call = item.last!;
    const failure = failedAttempt(call)!;
    return {
      ...this.describe(item, probe, differences),
      cause: 'swallowed-error',
      trigger: triggerOf(call.origin),
      fromMs: call.startedMs,
      summarize: (subjects) =>
        `${subjects} went stale when ${describeAttempt(failure)} failed (${failure.error!.reason}): reconcile reported success, so it was never retried.`,
    };
  }

  private describe(
    item: Item,
    probe: Probe,
    differences: Difference[],
  ): Pick<Finding, 'kind' | 'severity' | 'subject' | 'changes'> {
    const severity = item.requeueAtMs === undefined ? 'error' : 'warning';
    return { kind: 'missed-reconcile', severity, subject: item.ref, changes: probe.changes(differences) };
  }

  /** False if the key is already stale for the same reason. */
  private open(item: Item, { finding, crashed }: Miss): boolean {
    const open = this.stale.get(item) ?? [];
    if (open.some(({ cause, triggerKind }) => cause === finding.cause && triggerKind === finding.triggerKind))
      return false;
    this.stale.set(item, [...open, finding]);
    if (!crashed) this.scene.findings.push(finding);
    return true;
  }

  private recover(item: Item): void {
    if (this.stale.size === 0) return;
    const { world, findings } = this.scene;
    for (const finding of this.stale.get(item) ?? []) {
      finding.untilMs = world.nowMs;
      // Relying on the control plane's own follow-up is how most controllers see their Pods change.
      const followedUp = isControlPlane(world.origin?.actor) && world.origin?.sequence !== finding.trigger?.sequence;
      if (followedUp && world.nowMs - finding.fromMs <= FOLLOW_UP_MS && findings.includes(finding))
        findings.splice(findings.indexOf(finding), 1);
    }
    this.stale.delete(item);
  }

  /** Nothing need wake a deleted key only for it to make something again. */
  private wouldRevive(item: Item, { call }: Probe): boolean {
    const id = refId(item.ref);
    if (!call.entries.every(({ before }) => !before)) return false;
    const last = this.scene.world.journal.findLast((entry) => entry.id === id);
    return last !== undefined && !last.after && item.last!.reads.every(({ position }) => position > last.position);
  }

  /** False once the key has been probed, which gives it other reads. */
  private swallowed(item: Item): boolean {
    const { last } = item;
    return last?.outcome === 'returned' && this.index.readsOf(item) === last.reads && failedAttempt(last) !== undefined;
  }

  /** Whether a restart would reconcile the key, as far as the filter on its own kind goes. */
  private inScope(item: Item, object = this.scene.world.cluster.get(item.ref, item.key)): boolean {
    const source = item.controller.reconciler.for;
    return !source.filter || !object || !!runFilter(this.scene.world, item.controller, source, undefined, object).value;
  }

  /** A filter that shuts an object out for good says that the reconciler is not to look after it. */
  private leftScopeEarlier(item: Item, changes: Entry[][]): boolean {
    if (this.inScope(item)) return false;
    const kind = groupKind(item.ref);
    const isOwnObject = (entry: Entry): boolean =>
      entry.kind === kind && entry.after !== undefined && item.controller.item(entry.after.metadata) === item;
    const wasInScope = (entry: Entry): boolean => entry.before !== undefined && this.inScope(item, entry.before);
    if (changes.flat().some((entry) => isOwnObject(entry) && wasInScope(entry))) return false;
    return !item.last || this.scene.world.journal.some((entry) => isOwnObject(entry) && wasInScope(entry));
  }
}

function writerOf({ by }: Entry, item: Item): string {
  if (!by) return '';
  return by.item && refId(by.item.ref) !== refId(item.ref) ? ` for ${formatRef(by.item.ref)}` : ' by the reconciler';
}
