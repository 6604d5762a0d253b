import { formatRef, groupKind, objectId, refOf, type KubeObject, type ObjectRef } from '#kube';
import { bisect, enumerate, isOwnCreation } from '#trial';
import type { Checkpoint, Choice, Controller, QueueKey, Write } from '#trial';
import { actionOf, triggerOfWrite, type Finding } from './finding.js';
import { findMisses, repair } from './missed-reconcile.js';
import { seesInside, type Oracle, type ResyncOptions, type Trial } from './oracle.js';
import { presumedReads } from './presumed-reads.js';
import { Probe } from './probe.js';

const DAY_MS = 86_400_000;

/** A terminating object, and the finalizers on it that are the reconciler's. */
interface Hold {
  trial: Trial;
  at: Checkpoint;
  object: KubeObject;
  held: string[];
  key: QueueKey | undefined;
}

export const stuckDeletion: Oracle = { kind: 'stuck-deletion', check: (trial) => trial.once(findStuckDeletions) };

export async function findStuckDeletions(trial: Trial): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { object, at } of trial.seen.heldNames) {
    // A missed key would have let go of it, and is reported as missed.
    const { findings: misses } = await trial.once(findMisses);
    if (misses.some(({ fromMs, untilMs = Infinity }) => fromMs <= at.atMs && untilMs > at.atMs)) continue;
    findings.push(...(await check(trial, at, object)).map((finding) => ({ ...finding, shownBy: at.event })));
  }
  const repaired = await trial.once(repair);
  if (repaired.seen.ending !== 'idle') return findings;
  for (const object of terminating(repaired))
    findings.push(...(await check(repaired, repaired.seen.end, object, await goesUnlessInterrupted(object, trial))));
  return findings;
}

/** If it goes in the baseline, and the faults have changed no event's timing, there is nothing that it may wait for. */
async function goesUnlessInterrupted(object: KubeObject, trial: Trial): Promise<boolean> {
  const isInterruption = (choice: Choice): boolean =>
    choice.perturbation === 'api-error' || (choice.perturbation === 'restart' && !choice.events);
  if (trial.choices.length === 0 || !trial.choices.every(isInterruption)) return false;
  return !(await trial.baseline()).seen.final.get(object, object.metadata);
}

function terminating({ seen, abilities }: Trial): Set<KubeObject> {
  const { final, controllers, writes } = seen;
  const objects = new Set<KubeObject>();
  const note = (version: KubeObject | undefined): void => {
    const object = version?.metadata.deletionTimestamp ? final.get(version, version.metadata) : undefined;
    if (object?.metadata.deletionTimestamp) objects.add(object);
  };
  for (const { type } of abilities.has('sees-reconciles') ? controllers : presumedReads(seen))
    final.list(type).forEach(note);
  for (const { after } of writes) note(after);
  return objects;
}

/** Reports a terminating object, if the reconciler is what holds it. */
async function check(trial: Trial, at: Checkpoint, object: KubeObject, shouldBeGone = false): Promise<Finding[]> {
  const { seen } = trial;
  const { uid, finalizers = [] } = object.metadata;
  const writes = seen.writes.slice(0, at.position);
  let owners = finalizerOwners(writes);
  if (!finalizers.every((name) => owners.has(name)))
    owners = finalizerOwners([...writes, ...(await writesToNew(trial, at, object))]);
  const held = finalizers.filter((name) => owners.has(name));
  if (held[0] === undefined) return [];

  const ref = refOf(object);
  const controller = owners.get(held[0]);
  const key = controller?.type.kind === ref.kind ? controller.key(ref) : undefined;
  const last = seen.reconciles.slice(0, at.reconciles).findLast((reconcile) => reconcile.key === key);
  const hold = { trial, at, object, held, key };
  if (last?.failure?.panic || (await letsGoInTime(hold))) return [];

  const reads = trial.abilities.has('sees-reads') ? (last?.reads ?? []) : presumedReads(seen);
  const others = reads.flatMap(({ items }) => items).filter(({ metadata }) => metadata.uid !== uid);
  // It may be waiting for a controller that the log does not show, and that would have acted on a real cluster.
  const waitsForOthers = others.some(
    ({ metadata }) => metadata.deletionTimestamp && !metadata.finalizers?.some((name) => owners.has(name)),
  );
  const waitsItsTurn = finalizers.length > held.length && (last ? !last.failure : !seesInside(trial));
  // Its timers and slow retries cannot be waited for.
  const mayActLater = at.metrics !== undefined && at.metrics.timers + at.metrics.errors > 0;
  const user = await userOf(hold, others);

  const deletion = writes.findLast((write) => write.after?.metadata.uid === uid && actionOf(write) === 'delete');
  const error = last?.failure ? `; its reconcile fails with "${last.failure.message}"` : '';
  const dependant = shouldBeGone ? undefined : dependantOf(hold, writes);
  const reason = user
    ? `it would let go if ${formatRef(user)} were gone`
    : dependant && `it was put there for ${formatRef(dependant)}, which is still there`;
  const excuse = reason ? `; that may be intended, as ${reason}` : '';
  return [
    {
      kind: 'stuck-deletion',
      cause: 'finalizer',
      severity: waitsForOthers || waitsItsTurn || mayActLater || reason ? 'warning' : 'error',
      subject: ref,
      trigger: deletion && triggerOfWrite(deletion),
      changes: [{ object: ref, path: 'metadata.finalizers', expected: null, actual: held }],
      marks: held,
      fromMs: deletion?.atMs ?? at.atMs,
      summarize: (subjects) =>
        `The deletion of ${subjects} never ends, because the reconciler keeps its finalizer ${enumerate(held)}${error}${excuse}.`,
    },
  ];
}

async function letsGo({ trial, at, object, held, key }: Hold, edits: ResyncOptions['edits']): Promise<boolean> {
  if (!key && seesInside(trial)) return false;
  const { writes } = await Probe.run(trial, at, { key, edits });
  return writes.some(
    ({ before, after }) =>
      before?.metadata.uid === object.metadata.uid && !after?.metadata.finalizers?.some((name) => held.includes(name)),
  );
}

/** The real clock cannot be moved on past a grace period, but the deletion can be moved back. */
async function letsGoInTime(hold: Hold): Promise<boolean> {
  const { trial, object } = hold;
  if (trial.abilities.has('virtual-clock')) return false;
  const deletionTimestamp = `${new Date(Date.now() - DAY_MS).toISOString().slice(0, 19)}Z`;
  return letsGo(hold, [
    { ref: refOf(object), object: { ...object, metadata: { ...object.metadata, deletionTimestamp } } },
  ]);
}

/** Somebody else's object for whose sake the finalizer stays, as a claim's does for a Pod that mounts it. */
async function userOf(hold: Hold, read: KubeObject[]): Promise<ObjectRef | undefined> {
  const made = new Set(hold.trial.seen.writes.filter(isOwnCreation).map(({ id }) => id));
  const users = read
    .filter(
      (object) =>
        !made.has(objectId(object)) && object.kind !== 'Namespace' && object.kind !== 'CustomResourceDefinition',
    )
    .filter(({ metadata }) => !metadata.ownerReferences?.some(({ uid }) => uid === hold.object.metadata.uid))
    .map(refOf);
  const letsGoWithout = (count: number): Promise<boolean> =>
    letsGo(
      hold,
      users.slice(0, count).map((ref) => ({ ref, object: undefined })),
    );
  if (users.length === 0 || !(await letsGoWithout(users.length)) || (await letsGoWithout(0))) return undefined;
  return users[await bisect(users.length - 1, (index) => letsGoWithout(index + 1))];
}

/** The living object whose reconcile put the finalizer on this one, as on a Secret that it depends on. */
function dependantOf({ trial, at, object, held }: Hold, writes: readonly Write[]): ObjectRef | undefined {
  const isHeld = (version: KubeObject | undefined): boolean =>
    version?.metadata.finalizers?.some((name) => held.includes(name)) ?? false;
  const id = objectId(object);
  const key = writes.findLast((write) => write.id === id && isHeld(write.after) && !isHeld(write.before))?.by?.key;
  const dependant = key && key.id !== id ? trial.stateAt(at).get(key.ref, key.ref) : undefined;
  return dependant && !dependant.metadata.deletionTimestamp ? refOf(dependant) : undefined;
}

/** What the reconciler does to the object when it is new. In a log that starts in mid-life, nothing else shows its finalizer. */
async function writesToNew(trial: Trial, at: Checkpoint, object: KubeObject): Promise<Write[]> {
  const key = trial.seen.controllers.find(({ type }) => groupKind(type) === groupKind(object))?.key(object.metadata);
  if (!key && seesInside(trial)) return [];
  const metadata = {
    ...object.metadata,
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
    finalizers: undefined,
  };
  return (await Probe.run(trial, at, { key, edits: [{ ref: refOf(object), object: { ...object, metadata } }] })).writes;
}

/** A finalizer is the reconciler's if it has been seen to add or remove it. */
function finalizerOwners(writes: readonly Write[]): Map<string, Controller | undefined> {
  const owners = new Map<string, Controller | undefined>();
  for (const { by, before, after, collected } of writes) {
    if (!by || collected || !before || (after?.metadata.deletionTimestamp && !before.metadata.deletionTimestamp))
      continue;
    const old = before.metadata.finalizers ?? [];
    const current = after?.metadata.finalizers ?? [];
    for (const name of [...old, ...current])
      if (old.includes(name) !== current.includes(name)) owners.set(name, by.key?.controller);
  }
  return owners;
}
