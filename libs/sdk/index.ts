// Imports files rather than `#kube`, so that bundling a module does not bring in every kind's schema.
import type { Reconciler } from './types.js';

export type * from './types.js';
export type { KubeObject, ObjectKey, ObjectMeta, ObjectRef, ObjectType, OwnerReference } from '../kube/object.js';
export { clone, equal } from '../kube/json.js';
export * from './conditions.js';
export * from './create-or-update.js';
export * from './metadata.js';
export * from './terminal-error.js';

/** Adds types to a reconciler, or to its versions, oldest first. */
export function defineReconciler(reconciler: Reconciler): Reconciler;
export function defineReconciler(versions: Reconciler[]): Reconciler[];
export function defineReconciler(definition: Reconciler | Reconciler[]): Reconciler | Reconciler[] {
  return definition;
}
