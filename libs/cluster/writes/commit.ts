import { groupKind, type KubeObject } from '#kube';
import type { Server } from '../server.js';
import type { Change } from '../types.js';
import { noteSuspects } from './suspects.js';

export const deletedNamespace = (name: string): string => `deleted namespace ${name}`;

/** Stores `after` in place of `before`, under the next resourceVersion. From here on `after` is immutable. */
export function commit(server: Server, before: KubeObject | undefined, after: KubeObject | undefined): void {
  const object = (after ?? before)!;
  const kind = groupKind(object);
  const resourceVersion = ++server.resourceVersion;
  if (after) after.metadata.resourceVersion = String(resourceVersion);
  const id = server.store.write(kind, before, after);
  if (kind === 'Namespace') {
    if (after) server.store.notes.delete(deletedNamespace(object.metadata.name));
    else server.store.notes.set(deletedNamespace(object.metadata.name), true);
  }
  const change: Change = { kind, id, before, after, resourceVersion };
  if (server.isCollecting) change.collected = true;
  noteSuspects(server, change);
  server.onChange?.(change);
}

/** Whether anything keeps a deleted object from going. */
export function isHeld(object: KubeObject): boolean {
  if (object.metadata.finalizers) return true;
  return object.kind === 'Namespace' && object.apiVersion === 'v1' && object['spec']?.finalizers !== undefined;
}

/** Commits an update, or the removal that it amounts to if it takes a deleted object's last finalizer. */
export function commitUpdate(server: Server, old: KubeObject, next: KubeObject): void {
  commit(server, old, next.metadata.deletionTimestamp && isHeld(old) && !isHeld(next) ? undefined : next);
}
