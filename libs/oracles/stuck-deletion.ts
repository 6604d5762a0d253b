import { formatRef, refOf, type KubeObject } from '#kube';
import { messageOf, type Controller } from '#runtime';
import { actionOf, enumerate, triggerOfEntry } from './finding.js';
import type { Oracle, Scene } from './oracle.js';

export class StuckDeletion implements Oracle {
  constructor(private readonly scene: Scene) {}

  atEnd(): void {
    const { journal, cluster } = this.scene.world;
    const terminating = new Map(journal.filter(({ after }) => after?.metadata.deletionTimestamp).map(({ id, after }) => [id, after!]));
    for (const last of terminating.values()) {
      const object = cluster.get(last, last.metadata);
      if (object?.metadata.deletionTimestamp) this.check(object);
    }
  }

  /** Reports a terminating object, if the reconciler is what holds it. */
  check(object: KubeObject): void {
    const { world, findings } = this.scene;
    const owners = this.finalizerOwners();
    const held = (object.metadata.finalizers ?? []).filter((finalizer) => owners.has(finalizer));
    if (held.length === 0) return;
    const ref = refOf(object);
    const controller = owners.get(held[0]!)!;
    const item = controller.reconciler.for.kind === ref.kind ? controller.item(ref) : undefined;
    const deletion = world.journal.findLast((entry) => entry.after?.metadata.uid === object.metadata.uid && actionOf(entry) === 'delete');
    // It may be waiting for a controller that the log does not show, and that would have acted on a real cluster.
    const waitsForOthers = item?.last?.reads.some(({ items }) =>
      items.some(({ metadata }) => metadata.uid !== object.metadata.uid && metadata.deletionTimestamp && !metadata.finalizers?.some((name) => owners.has(name))),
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
      summarize: (subjects) => `The deletion of ${subjects || formatRef(ref)} never ends, because the reconciler keeps its finalizer ${enumerate(held)}${error}.`,
    });
  }

  /** A finalizer is the reconciler's if it has been seen to add or remove it. */
  private finalizerOwners(): Map<string, Controller> {
    const owners = new Map<string, Controller>();
    for (const { by, before, after, collected } of this.scene.world.journal) {
      if (!by || collected || !before || (after?.metadata.deletionTimestamp && !before.metadata.deletionTimestamp)) continue;
      const [old, current] = [before.metadata.finalizers ?? [], after?.metadata.finalizers ?? []];
      for (const name of [...old, ...current]) if (old.includes(name) !== current.includes(name)) owners.set(name, by.controller);
    }
    return owners;
  }
}
