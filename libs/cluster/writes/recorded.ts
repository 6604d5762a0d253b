import { badRequest, type ApiError, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import { outdated } from '../errors.js';
import { recordWrite } from '../ownership/ledger.js';
import { Problems } from '../problems.js';
import type { Server } from '../server.js';
import type { Change, Draft, WriteOptions } from '../types.js';
import { emptyNamespace } from './collect.js';
import { commit, commitUpdate, deletedNamespace } from './commit.js';
import { identify } from './create.js';
import { assign, decodeObject, editable } from './decode-object.js';
import { isNewGeneration, isSame } from './update.js';

export function put(server: Server, draft: Draft, options: WriteOptions): KubeObject {
  const model = server.model(draft);
  const { name, namespace, managedFields } = draft.metadata ?? {};
  const old = name ? server.find(model, { name: String(name), namespace }) : undefined;
  const object = decodeObject(model, draft, old, true);
  const { metadata } = object;
  if (!metadata.name && !metadata.generateName) throw badRequest(`the ${draft.kind} needs a metadata.name`);
  const was = old?.metadata;
  const identity = old ? undefined : identify(server, model, object);
  metadata.uid ??= was?.uid;
  metadata.creationTimestamp ??= was?.creationTimestamp ?? server.timestamp();
  if (was?.deletionTimestamp && metadata.uid === was.uid) {
    metadata.deletionTimestamp ??= was.deletionTimestamp;
    assign(
      metadata,
      'deletionGracePeriodSeconds',
      metadata.deletionGracePeriodSeconds ?? was.deletionGracePeriodSeconds,
    );
  }
  const asked = model.rules.prepare ? editable(object) : object;
  model.rules.prepare?.(object, old, { server, problems: new Problems(), identity, isRecorded: true });

  if (!old) {
    if (model.rules.generation) metadata.generation ??= 1;
    // A write that succeeded shows that its namespace is back.
    if (metadata.namespace && !metadata.deletionTimestamp && server.store.notes.size > 0) {
      server.store.notes.delete(deletedNamespace(metadata.namespace));
    }
    recordWrite(server, model, object, undefined, asked, options, { isRecorded: true, claimed: managedFields });
    commit(server, undefined, object);
    return object;
  }
  // The log's generation may be ahead, by writes that were not replayed, and its observedGeneration goes by that.
  const nextGeneration = Math.max(metadata.generation ?? 0, (old.metadata.generation ?? 0) + 1);
  // A Deployment's controller writes an annotation with the status, and that starts no generation.
  const startsGeneration = options.subresource !== 'status' && isNewGeneration(model, object, old);
  assign(metadata, 'generation', startsGeneration ? nextGeneration : old.metadata.generation);
  assign(metadata, 'resourceVersion', old.metadata.resourceVersion);
  if (isSame(object, old)) return old;
  recordWrite(server, model, object, old, asked, options, { isRecorded: true });
  commitUpdate(server, old, object);
  return object;
}

export function touch(server: Server, type: ObjectType, key: ObjectKey): ApiError | undefined {
  const model = server.model(type);
  const old = server.find(model, key);
  if (!old) return undefined;
  const object = editable(old);
  recordWrite(server, model, object, old, object, {}, {});
  commit(server, old, object);
  return outdated(model.info, key.name);
}

export function remove(server: Server, type: ObjectType, key: ObjectKey): void {
  const model = server.model(type);
  const old = server.find(model, key);
  if (model.name === 'Namespace') {
    server.isCollecting = true;
    try {
      emptyNamespace(server, key.name);
    } finally {
      server.isCollecting = false;
    }
    server.store.notes.set(deletedNamespace(key.name), true);
  }
  if (old) commit(server, old, undefined);
}

export function restore(server: Server, type: ObjectType, key: ObjectKey, object: KubeObject | undefined): void {
  const model = server.model(type);
  const old = server.find(model, key);
  if (old !== object) server.store.write(model.name, old, object, true);
  if (object && model.name === 'Namespace') server.store.notes.delete(deletedNamespace(key.name));
}

export function redo(server: Server, { kind, id, after, resourceVersion }: Change): void {
  const old = server.store.byId(id);
  const name = (after ?? old)?.metadata.name;
  if (name === undefined) return;
  server.store.write(kind, old, after);
  server.resourceVersion = Math.max(server.resourceVersion, resourceVersion);
  if (kind !== 'Namespace') return;
  if (after) server.store.notes.delete(deletedNamespace(name));
  else server.store.notes.set(deletedNamespace(name), true);
}
