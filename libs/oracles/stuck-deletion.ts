import { formatRef, groupKind, objectId, refOf, type KubeObject, type ObjectRef } from '#kube';
import { messageOf, type Entry, type Item } from '#runtime';
import type { Reconciler } from '#sdk';
import { isCrash } from './crash.js';
import { actionOf, enumerate, triggerOfEntry } from './finding.js';
import type { Oracle, Scene } from './oracle.js';
import { Probe } from './probe.js';

export class StuckDeletion implements Oracle {
  constructor(private readonly scene: Scene) {}

  async atEnd(): Promise<void> {
    const { world, manager } = this.scene;
    let terminating: Set<KubeObject> | undefined;
    const note = (seen: KubeObject | undefined): void => {
      const object = seen?.metadata.deletionTimestamp ? world.cluster.get(seen, seen.metadata) : undefined;
      if (object?.metadata.deletionTimestamp) (terminating ??= new Set()).add(object);
    };
    for (const { reconciler } of manager.controllers)
      for (const object of world.cluster.list(reconciler.for)) note(object);
    for (const { after } of world.journal) note(after);
    for (const object of terminating ?? []) await this.check(object);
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
    if (item?.last && isCrash(item.last)) return;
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
    const user = item && (await this.userOf(object, item, held));
    const excuse = user ? `; that may be intended, as it would let go if ${formatRef(user)} were gone` : '';
    findings.push({
      kind: 'stuck-deletion',
      cause: 'finalizer',
      severity: waitsForOthers || waitsItsTurn || user ? 'warning' : 'error',
      subject: ref,
      trigger: deletion && triggerOfEntry(deletion),
      changes: [{ object: ref, path: 'metadata.finalizers', expected: null, actual: held }],
      fromMs: deletion?.atMs ?? world.nowMs,
      summarize: (subjects) =>
        `The deletion of ${subjects} never ends, because the reconciler keeps its finalizer ${enumerate(held)}${error}${excuse}.`,
    });
  }

  /** Somebody else's object for whose sake the finalizer stays, as a claim's does for a Pod that mounts it. */
  private async userOf(object: KubeObject, item: Item, held: string[]): Promise<ObjectRef | undefined> {
    const { world } = this.scene;
    const { uid } = object.metadata;
    const made = new Set(world.journal.filter(({ by, before }) => by && !before).map(({ id }) => id));
    const users = (item.last?.reads ?? [])
      .flatMap(({ items }) => items)
      .filter((read) => !made.has(objectId(read)) && read.metadata.uid !== uid)
      .filter(({ metadata }) => !metadata.ownerReferences?.some((owner) => owner.uid === uid));
    const letsGoWithout = async (removed: KubeObject[]): Promise<boolean> => {
      const fork = world.fork();
      for (const user of removed) fork.cluster.restore(user, user.metadata, undefined);
      const { call } = await Probe.run(fork, item);
      return call.entries.some(
        ({ before, after }) =>
          before?.metadata.uid === uid && !after?.metadata.finalizers?.some((name) => held.includes(name)),
      );
    };
    if (users.length === 0 || !(await letsGoWithout(users)) || (await letsGoWithout([]))) return undefined;
    let [low, high] = [0, users.length - 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (await letsGoWithout(users.slice(0, middle + 1))) high = middle;
      else low = middle + 1;
    }
    return refOf(users[low]!);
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
