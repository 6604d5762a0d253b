// For a reconciler whose reconciles cannot be seen: which key each of its requests was for.
import { groupKind, objectId, refId, refOf, type KubeObject, type ObjectRef } from '#kube';
import { Controller, type QueueKey } from './controller.js';
import type { Driver } from './driver.js';
import type { Observation, Reconcile } from './observation.js';
import { objectOf } from './queries.js';

const MOST_OWNERS = 10;
/** The same request has to fail this often in a row before its key counts as being retried. */
const FAILURES_OF_A_RETRY = 3;

const controllersByDriver = new WeakMap<Driver, Map<string, Controller>>();

/** Turns requests into reconciles: one for all that a key sent between two events, in one start. */
export function inferReconciles(seen: Observation, driver: Driver): void {
  const subjects = new Subjects(seen);
  for (const invocation of seen.handlers.splice(0)) {
    const request = invocation.requests[0]!;
    const key = keyOf(driver, subjects.of(request.ref, request.object));
    let reconcile = seen.latest.get(key);
    if (reconcile && reconcile.event === invocation.event && reconcile.start === invocation.start) {
      reconcile.requests.push(request);
      reconcile.writes.push(...invocation.writes);
    } else {
      reconcile = { ...invocation, key };
      seen.reconciles.push(reconcile);
      seen.latest.set(key, reconcile);
    }
    for (const write of invocation.writes) write.by = reconcile;
  }
  for (const reconcile of seen.latest.values()) if (reconcile.event === seen.end.event) noteRetry(seen, reconcile);
}

function noteRetry(seen: Observation, reconcile: Reconcile): void {
  const request = reconcile.requests.at(-1)!;
  const { error } = request;
  const failures = reconcile.requests.filter((other) => other.error?.message === error?.message);
  if (!error || failures.length < FAILURES_OF_A_RETRY) return;
  reconcile.failure = { message: error.message, reason: error.reason, request };
  seen.retrying.add(reconcile.key);
}

function keyOf(driver: Driver, ref: ObjectRef): QueueKey {
  const controllers = controllersByDriver.get(driver) ?? new Map<string, Controller>();
  controllersByDriver.set(driver, controllers);
  const controller = controllers.get(groupKind(ref)) ?? new Controller(driver.name, ref);
  controllers.set(groupKind(ref), controller);
  return controller.key(ref);
}

/** Tells from the outside which watched object another one belongs to. */
export class Subjects {
  /** The last version of everything seen, deleted objects included. */
  private readonly objects = new Map<string, KubeObject>();
  private readonly made = new Set<string>();
  private readonly written = new Set<string>();
  private readonly given = new Set<string>();
  private readonly inputs: Set<KubeObject>;

  constructor({ initial, writes, watchedKinds }: Observation) {
    for (const object of initial.all()) this.objects.set(objectId(object), object);
    for (const write of writes) {
      this.objects.set(write.id, objectOf(write));
      if (write.by && !write.collected) (write.before ? this.written : this.made).add(write.id);
      else if (!write.before) this.given.add(write.id);
    }
    const isInput = (object: KubeObject): boolean =>
      watchedKinds.has(groupKind(object)) && object.kind !== 'Namespace' && !this.made.has(objectId(object));
    this.inputs = new Set([...this.objects.values()].filter(isInput));
  }

  /** Its topmost watched owner; or else the input that its labels or its name point to; or else the object itself. */
  of(ref: ObjectRef, draft?: KubeObject): ObjectRef {
    const known = this.objects.get(refId(ref)) ?? draft;
    if (!known) return ref;
    const top = this.topmostOwner(known);
    if (this.given.has(objectId(top))) return refOf(top);
    const isRefused = top === draft && !this.objects.has(refId(ref));
    const isNew = isRefused || this.made.has(objectId(top));
    let best = { ref: isRefused ? ref : refOf(top), score: 0 };
    for (const input of this.inputs) {
      if (input === top || !(isNew || this.isTended(input))) continue;
      const score = this.likeness(top, input, isNew);
      if (score > best.score) best = { ref: refOf(input), score };
    }
    return best.ref;
  }

  private topmostOwner(object: KubeObject, depth = 0): KubeObject {
    const { ownerReferences = [], namespace } = object.metadata;
    const reference = ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
    if (!reference || depth === MOST_OWNERS) return object;
    const owner = this.objects.get(refId({ ...reference, namespace })) ?? this.objects.get(refId(reference));
    const isKnown = owner && (this.made.has(objectId(owner)) || this.inputs.has(owner));
    return isKnown ? this.topmostOwner(owner, depth + 1) : object;
  }

  private isTended(input: KubeObject): boolean {
    return this.written.has(objectId(input)) || input.metadata.finalizers !== undefined;
  }

  private likeness(child: KubeObject, input: KubeObject, isNew: boolean): number {
    const { name, namespace, uid = '' } = input.metadata;
    const tags = Object.values({ ...child.metadata.labels }).concat(Object.values({ ...child.metadata.annotations }));
    const sharesNamespace = !namespace || namespace === child.metadata.namespace || tags.includes(namespace);
    const isTagged =
      tags.includes(uid) || tags.includes(`${namespace}/${name}`) || (sharesNamespace && tags.includes(name));
    const words = (text: string | undefined): string => `-${text?.replaceAll('.', '-')}-`;
    const isNamesake = isNew && words(child.metadata.name ?? child.metadata.generateName).includes(words(name));
    if (!isTagged && !isNamesake) return 0;
    const namesKind = tags.some((tag) => String(tag).toLowerCase() === input.kind.toLowerCase());
    const hints = 4 * Number(isTagged) + 2 * Number(this.isTended(input)) + Number(sharesNamespace) + Number(namesKind);
    // Of `web` and `web-admin`, the longer name is the better match.
    return hints + name.length / 1000;
  }
}
