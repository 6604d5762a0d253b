import { builtinKind, groupKind, objectId, type KubeObject, type OwnerReference } from '#kube';
import { CLAIM_PROTECTION, claimsInUse } from '../kinds/volume-claim.js';
import { inheritOwnership } from '../ownership/ledger.js';
import type { Server } from '../server.js';
import { CRD, definedKind } from '../store/store.js';
import { commitUpdate } from './commit.js';
import { assign, editable } from './decode-object.js';
import { CRD_CLEANUP, deleteStored, FOREGROUND, ORPHAN } from './delete.js';

/**
 * Does at once what the garbage collector, and the controllers that finalize namespaces, CRDs and claims, would soon do. It ends,
 * because only a change adds suspects, and each change here deletes an object or takes a finalizer or an owner away.
 */
export function collect(server: Server): void {
  if (server.suspects.size === 0 || server.isCollecting) return;
  server.isCollecting = true;
  try {
    for (const id of server.suspects) {
      server.suspects.delete(id);
      const object = server.store.byId(id);
      if (object?.metadata.deletionTimestamp) finishDeletion(server, object);
      else if (object) collectIfUnowned(server, object);
    }
  } finally {
    server.isCollecting = false;
  }
}

/** Deletes everything in a namespace. What has finalizers stays until they are gone. */
export function emptyNamespace(server: Server, namespace: string): boolean {
  return deleteAll(
    server,
    server.store.kinds().flatMap((kind) => server.store.list(kind, { namespace })),
  );
}

/** Returns whether all are gone. */
function deleteAll(server: Server, objects: KubeObject[]): boolean {
  for (const object of objects) if (!object.metadata.deletionTimestamp) deleteStored(server, object, 'Background');
  return objects.every((object) => !server.store.byId(objectId(object)));
}

function without<T>(list: T[] | undefined, isDropped: (item: T) => boolean): T[] | undefined {
  const kept = list?.filter((item) => !isDropped(item));
  return kept?.length ? kept : undefined;
}

function edit(server: Server, id: string, change: (next: KubeObject) => void): void {
  const old = server.store.byId(id);
  if (!old) return;
  const next = editable(old);
  change(next);
  inheritOwnership(next, old, server.model(old));
  commitUpdate(server, old, next);
}

function dropOwners(server: Server, id: string, isDropped: (owner: OwnerReference) => boolean): void {
  edit(server, id, ({ metadata }) => assign(metadata, 'ownerReferences', without(metadata.ownerReferences, isDropped)));
}

function collectIfUnowned(server: Server, object: KubeObject): void {
  const { store } = server;
  const { ownerReferences: owners, namespace, uid } = object.metadata;
  // A cluster-scoped object cannot name a namespaced owner, and the real collector leaves one that tries alone.
  if (!owners || (!namespace && owners.some((owner) => builtinKind(owner)?.namespaced))) return;
  const isWaiting = (owner: OwnerReference): boolean => {
    const metadata = store.byId(store.idOfUid(owner.uid) ?? '')?.metadata;
    return metadata?.deletionTimestamp !== undefined && (metadata.finalizers?.includes(FOREGROUND) ?? false);
  };
  const lost = owners.filter((owner) => store.wasDeleted(owner.uid) || isWaiting(owner));
  if (lost.length === 0) return;
  if (lost.length < owners.length) return dropOwners(server, objectId(object), (owner) => lost.includes(owner));
  if (lost.some(isWaiting) && store.dependentIds(uid!).length > 0) deleteStored(server, object, 'Foreground');
  else deleteStored(server, object, object.metadata.finalizers ? undefined : 'Background');
}

function finishDeletion(server: Server, object: KubeObject): void {
  const { store } = server;
  const { uid, name, finalizers = [] } = object.metadata;
  const id = objectId(object);
  const release = (finalizer: string): void =>
    edit(server, id, ({ metadata }) =>
      assign(
        metadata,
        'finalizers',
        without(metadata.finalizers, (f) => f === finalizer),
      ),
    );

  if (finalizers.includes(ORPHAN)) {
    for (const dependent of store.dependentIds(uid!)) dropOwners(server, dependent, (owner) => owner.uid === uid);
    release(ORPHAN);
  } else if (finalizers.includes(FOREGROUND)) {
    for (const dependent of store.dependentIds(uid!).map((each) => store.byId(each)!)) {
      if (!dependent.metadata.deletionTimestamp) collectIfUnowned(server, dependent);
    }
    const blocks = (dependent: string): boolean =>
      store.byId(dependent)!.metadata.ownerReferences!.some((owner) => owner.uid === uid && owner.blockOwnerDeletion);
    if (!store.dependentIds(uid!).some(blocks)) release(FOREGROUND);
  } else if (groupKind(object) === CRD && finalizers.includes(CRD_CLEANUP)) {
    if (deleteAll(server, store.list(definedKind(object), {}))) release(CRD_CLEANUP);
  } else if (finalizers.includes(CLAIM_PROTECTION)) {
    const pods = store.list('Pod', { namespace: object.metadata.namespace });
    if (!pods.some((pod) => claimsInUse(pod).includes(name))) release(CLAIM_PROTECTION);
  } else if (groupKind(object) === 'Namespace' && object['spec']?.finalizers?.includes('kubernetes')) {
    if (!emptyNamespace(server, name)) return;
    const others = without<string>(object['spec'].finalizers, (finalizer) => finalizer === 'kubernetes');
    edit(server, id, (next) => (next['spec'] = others ? { finalizers: others } : {}));
  }
}
