import { groupKind, objectId, refId, refOf, type KubeObject, type ObjectRef } from '#kube';
import { changedObject } from '../traffic.js';
import type { Trial } from '../trial.js';

const MAX_OWNERS = 10;

/** Tells, from the outside, which key a written object belongs to. */
export class Subjects {
  /** The last version of everything seen, deleted objects included. */
  readonly #objects = new Map<string, KubeObject>();
  readonly #made = new Set<string>();
  readonly #written = new Set<string>();
  readonly #givenIds = new Set<string>();
  readonly #inputs: KubeObject[];

  constructor(trial: Trial, ...probes: Trial[]) {
    for (const event of trial.steps.slice(0, trial.final.landed)) {
      const object = event.after ?? event.before;
      if (object) this.#objects.set(refId(event.ref), object);
      if (event.action === 'create') this.#givenIds.add(refId(event.ref));
    }
    for (const { traffic, final } of [trial, ...probes]) {
      for (const { change } of traffic.writes) {
        this.#objects.set(change.id, changedObject(change));
        (change.before ? this.#written : this.#made).add(change.id);
      }
      for (const object of final.state.all()) this.#objects.set(objectId(object), object);
    }
    const isInput = (object: KubeObject): boolean =>
      trial.traffic.watched.has(groupKind(object)) && object.kind !== 'Namespace' && !this.#made.has(objectId(object));
    this.#inputs = [...this.#objects.values()].filter(isInput);
  }

  /** Its topmost watched owner; or else the input that its labels or its name point to; or else the object itself. */
  of(ref: ObjectRef, draft?: KubeObject): ObjectRef {
    let object = this.#objects.get(refId(ref)) ?? draft;
    if (!object) return ref;
    for (let depth = 0, owner; depth < MAX_OWNERS && (owner = this.#ownerOf(object)); depth++) object = owner;
    if (this.#givenIds.has(objectId(object))) return refOf(object);
    const child = object;
    const isNew = this.#made.has(objectId(child)) || child === draft;
    const ranked = this.#inputs
      .filter((input) => input !== child && (isNew || this.#isTended(input)))
      .map((input) => ({ input, score: this.#likeness(child, input, isNew) }))
      .sort((a, b) => b.score - a.score);
    return ranked[0]?.score ? refOf(ranked[0].input) : object === draft ? ref : refOf(object);
  }

  #ownerOf({ metadata }: KubeObject): KubeObject | undefined {
    const reference = metadata.ownerReferences?.find(({ controller }) => controller) ?? metadata.ownerReferences?.[0];
    if (!reference) return undefined;
    const [inNamespace, clusterWide] = [metadata.namespace, undefined].map((namespace) =>
      this.#objects.get(refId({ ...reference, namespace })),
    );
    const owner = inNamespace ?? clusterWide;
    return owner && (this.#made.has(objectId(owner)) || this.#inputs.includes(owner)) ? owner : undefined;
  }

  #isTended(input: KubeObject): boolean {
    return this.#written.has(objectId(input)) || (input.metadata.finalizers ?? []).length > 0;
  }

  #likeness(child: KubeObject, input: KubeObject, isNew: boolean): number {
    const { name, namespace, uid } = input.metadata;
    const tags = [...Object.values(child.metadata.labels ?? {}), ...Object.values(child.metadata.annotations ?? {})];
    const sharesNamespace = !namespace || namespace === child.metadata.namespace || tags.includes(namespace);
    const isTagged =
      tags.includes(uid!) || tags.includes(`${namespace}/${name}`) || (sharesNamespace && tags.includes(name));
    const isNamesake =
      isNew &&
      `-${child.metadata.name ?? child.metadata.generateName}-`
        .replaceAll('.', '-')
        .includes(`-${name.replaceAll('.', '-')}-`);
    if (!isTagged && !isNamesake) return 0;
    const namesKind = tags.some((tag) => String(tag).toLowerCase() === input.kind.toLowerCase());
    return (
      4 * Number(isTagged) +
      2 * Number(this.#isTended(input)) +
      Number(sharesNamespace) +
      Number(namesKind) +
      name.length / 1000
    );
  }
}
