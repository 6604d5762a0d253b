import { objectId } from '#kube';
import { claimsInUse } from '../kinds/volume-claim.js';
import type { Server } from '../server.js';
import type { Change } from '../types.js';

/** Notes each object for which a change may have given garbage collection something to do. */
export function noteSuspects({ store, suspects }: Server, { kind, id, before, after }: Change): void {
  const [was, is] = [before?.metadata, after?.metadata];
  const ownersChanged = was?.ownerReferences !== is?.ownerReferences;
  if (is?.deletionTimestamp || (ownersChanged && is?.ownerReferences)) suspects.add(id);
  if (ownersChanged) {
    for (const { uid } of was?.ownerReferences ?? []) {
      const owner = store.idOfUid(uid);
      if (owner) suspects.add(owner);
    }
  }
  if (is || !was) return;
  for (const dependent of store.dependentIds(was.uid!)) suspects.add(dependent);
  if (kind === 'Pod')
    for (const claim of claimsInUse(before)) suspects.add(`PersistentVolumeClaim/${was.namespace}/${claim}`);
  const namespace = was.namespace ? store.get('Namespace', { name: was.namespace }) : undefined;
  for (const container of [namespace, store.definitions.get(kind)]) {
    if (container?.metadata.deletionTimestamp) suspects.add(objectId(container));
  }
}
