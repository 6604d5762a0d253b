import type { KubeObject, ObjectKey, OwnerReference } from '../kube/object.js';

export function keyOf({ metadata: { namespace, name } }: KubeObject): ObjectKey {
  return namespace ? { namespace, name } : { name };
}

export function hasFinalizer(object: KubeObject, finalizer: string): boolean {
  return object.metadata.finalizers?.includes(finalizer) ?? false;
}

/** Changes `object` in memory, and says whether it now needs an update. */
export function addFinalizer(object: KubeObject, finalizer: string): boolean {
  if (hasFinalizer(object, finalizer)) return false;
  object.metadata.finalizers = [...(object.metadata.finalizers ?? []), finalizer];
  return true;
}

/** Changes `object` in memory, and says whether it now needs an update. */
export function removeFinalizer(object: KubeObject, finalizer: string): boolean {
  if (!hasFinalizer(object, finalizer)) return false;
  object.metadata.finalizers = object.metadata.finalizers?.filter((other) => other !== finalizer);
  return true;
}

/** For a child's `ownerReferences`: `owns` maps its events to `owner`, and it is collected with `owner`. */
export function controllerReference(owner: KubeObject): OwnerReference {
  const { name, uid } = owner.metadata;
  if (!uid) throw new TypeError(`${owner.kind} ${name} has no uid. An owner must be read from the cluster.`);
  return { apiVersion: owner.apiVersion, kind: owner.kind, name, uid, controller: true, blockOwnerDeletion: true };
}

export { controllerOf } from '../kube/object.js';
