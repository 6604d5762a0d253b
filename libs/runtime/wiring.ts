import type { Cluster } from '#cluster';
import { groupKind, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import type { Reconciler, Source, Watch } from '#sdk';
import { append, Controller } from '#trial';

export type Subscription = { role: 'for' | 'owns'; source: Source } | { role: 'watches'; source: Watch };

/** What is the same in every trial of a reconciler. */
export class Wiring {
  readonly controller: Controller;
  /** By kind. */
  readonly subscriptions = new Map<string, Subscription[]>();
  readonly fieldManager: string;

  constructor(readonly reconciler: Reconciler) {
    const { name, actor = [], owns = [], watches = [] } = reconciler;
    const { apiVersion, kind } = reconciler.for;
    this.controller = new Controller(name, { apiVersion, kind });
    this.fieldManager = [actor].flat().find((user) => !user.includes(':')) ?? name;
    this.subscribe({ role: 'for', source: reconciler.for });
    for (const source of owns) this.subscribe({ role: 'owns', source });
    for (const source of watches) this.subscribe({ role: 'watches', source });
  }

  /** The key of the object's controlling owner, if that is of the reconciler's kind. */
  ownerKey(cluster: Cluster, object: KubeObject): ObjectKey | undefined {
    const { type } = this.controller;
    const owner = object.metadata.ownerReferences?.find((reference) => reference.controller === true);
    if (!owner || groupKind(owner) !== groupKind(type)) return undefined;
    const key = { namespace: object.metadata.namespace, name: owner.name };
    if (!isNamespaced(cluster, type)) return { name: owner.name };
    if (cluster.kindOf(type)) return key;
    // A kind that has no schema shows its scope only through its objects.
    if (cluster.get(type, { name: owner.name })) return { name: owner.name };
    // A manifest that names no namespace is read into `default`.
    const unplaced = { namespace: 'default', name: owner.name };
    return cluster.get(type, unplaced)?.metadata.uid === owner.uid ? unplaced : key;
  }

  private subscribe(subscription: Subscription): void {
    append(this.subscriptions, groupKind(subscription.source), subscription);
  }
}

export function isNamespaced(cluster: Cluster, type: ObjectType): boolean {
  return cluster.kindOf(type)?.namespaced !== false;
}

/** The reconciler, and all that run alongside it. */
export function withCompanions(reconciler: Reconciler): Reconciler[] {
  const all = new Set([reconciler]);
  for (const member of all) for (const companion of member.alongside ?? []) all.add(companion);
  return [...all];
}
