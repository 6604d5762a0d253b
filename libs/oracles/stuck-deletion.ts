import { groupKind, refOf, type KubeObject } from '#kube';
import { messageOf, type Entry } from '#runtime';
import type { Reconciler } from '#sdk';
import { actionOf, enumerate, triggerOfEntry } from './finding.js';
import type { Oracle, Scene } from './oracle.js';
import { Probe } from './probe.js';

export class StuckDeletion implements Oracle {
  constructor(private readonly scene: Scene) {}

  async atEnd(): Promise<void> {
    const { world, manager } = this.scene;
    const primary = manager.controllers.flatMap(({ reconciler }) => world.cluster.list(reconciler.for));
    const terminating = [...primary, ...world.journal.map(({ after }) => after)].filter(
      (object) => object?.metadata.deletionTimestamp,
    );
    for (const object of new Set(terminating.map((last) => world.cluster.get(last!, last!.metadata)))) {
      if (object?.metadata.deletionTimestamp) await this.check(object);
    }
  }

  /** Reports a terminating object, if the reconciler is what holds it. */
  async check(object: KubeObject): Promise<void> {
    const { world, manager, findings } = this.scene;
    const owners = finalizerOwners([...world.journal, ...(await this.writesToNew(object))]);
    const held = (object.metadata.finalizers ?? []).filter((finalizer) => owners.has(finalizer));
    if (held.length === 0) return;
    const ref = refOf(object);
    const controller = manager.controllers.find(({ reconciler }) => reconciler === owners.get(held[0]!))!;
    const item = controller.reconciler.for.kind === ref.kind ? controller.item(ref) : undefined;
    const deletion = world.journal.findLast(
      (entry) => entry.after?.metadata.uid === object.metadata.uid && actionOf(entry) === 'delete',
    );
    // It may be waiting for a controller that the log does not show, and that would have acted on a real cluster.
    const waitsForOthers = item?.last?.reads.some(({ items }) =>
      items.some(
        ({ metadata }) =>
          metadata.uid !== object.metadata.uid &&
          metadata.deletionTimestamp &&
          !metadata.finalizers?.some((name) => owners.has(name)),
      ),
    );
    const waitsItsTurn = object.metadata.finalizers!.length > held.length && item?.last?.outcome === 'returned';
    const error = item?.last?.outcome === 'threw' ? `; its reconcile fails with "${messageOf(item.last.error)}"` : '';
    findings.push({
      kind: 'stuck-deletion',
      cause: 'finalizer',
      severity: waitsForOthers || waitsItsTurn ? 'warning' : 'error',
      subject: ref,
      trigger: deletion && triggerOfEntry(deletion),
      changes: [{ object: ref, path: 'metadata.finalizers', expected: null, actual: held }],
      fromMs: deletion?.atMs ?? world.nowMs,
      summarize: (subjects) =>
        `The deletion of ${subjects} never ends, because the reconciler keeps its finalizer ${enumerate(held)}${error}.`,
    });
  }

  /** What the reconciler does to the object when it is new. In a log that starts in mid-life, nothing else shows its finalizer. */
  private async writesToNew(object: KubeObject): Promise<Entry[]> {
    const { world, manager } = this.scene;
    const controller = manager.controllers.find(({ reconciler }) => groupKind(reconciler.for) === groupKind(object));
    if (!controller) return [];
    const fork = world.fork();
    const metadata = { ...object.metadata, deletionTimestamp: undefined, finalizers: undefined };
    fork.cluster.restore(object, metadata, { ...object, metadata });
    return (await Probe.run(fork, controller.item(metadata))).call.entries;
  }
}

/** A finalizer is the reconciler's if it has been seen to add or remove it. */
function finalizerOwners(entries: readonly Entry[]): Map<string, Reconciler> {
  const owners = new Map<string, Reconciler>();
  for (const { by, before, after, collected } of entries) {
    if (!by || collected || !before || (after?.metadata.deletionTimestamp && !before.metadata.deletionTimestamp))
      continue;
    const [old, current] = [before.metadata.finalizers ?? [], after?.metadata.finalizers ?? []];
    for (const name of [...old, ...current])
      if (old.includes(name) !== current.includes(name)) owners.set(name, by.controller.reconciler);
  }
  return owners;
}
