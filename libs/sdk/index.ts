import type { Reconciler } from './types.js';

export type * from './types.js';
export type { KubeObject, ObjectKey, ObjectMeta, ObjectRef, ObjectType, OwnerReference } from '#kube';
export { clone, equal } from '#kube';

/** Adds types to a reconciler, or to its versions, oldest first. */
export function defineReconciler(reconciler: Reconciler): Reconciler;
export function defineReconciler(versions: Reconciler[]): Reconciler[];
export function defineReconciler(definition: Reconciler | Reconciler[]): Reconciler | Reconciler[] {
  return definition;
}
