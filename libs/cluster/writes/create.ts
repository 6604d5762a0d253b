import { badRequest, unexpected, type KubeObject } from '#kube';
import { alreadyExists, forbidden, notFound } from '../errors.js';
import type { KindModel } from '../kind-model.js';
import { recordWrite, type Write } from '../ownership/ledger.js';
import { Problems } from '../problems.js';
import { SUFFIX_LENGTH } from '../random.js';
import type { Server } from '../server.js';
import type { Draft, Identity, WriteOptions } from '../types.js';
import { commit, deletedNamespace } from './commit.js';
import { assign, decodeObject, editable } from './decode-object.js';
import { validate } from './validate.js';

const MAX_PREFIX_LENGTH = 58;

export function create(server: Server, draft: Draft, options: WriteOptions): KubeObject {
  const model = server.model(draft);
  const object = decodeObject(model, draft, undefined);
  if (object.metadata.resourceVersion && object.metadata.resourceVersion !== '0') {
    throw unexpected('resourceVersion should not be set on objects to be created');
  }
  return createDecoded(server, model, object, options, { claimed: draft.metadata?.managedFields });
}

export function createDecoded(
  server: Server,
  model: KindModel,
  object: KubeObject,
  options: WriteOptions,
  write: Write,
): KubeObject {
  const { info, rules } = model;
  const { metadata } = object;
  checkContainers(server, model, object);

  assign(metadata, 'uid', undefined);
  assign(metadata, 'resourceVersion', undefined);
  assign(metadata, 'deletionTimestamp', undefined);
  assign(metadata, 'deletionGracePeriodSeconds', undefined);
  const identity = identify(server, model, object);
  metadata.creationTimestamp = server.timestamp();
  if (rules.generation) metadata.generation = 1;
  if (info.hasStatus && !rules.createsWithStatus) assign(object, 'status', emptyStatus(model));

  const problems = write.problems ?? new Problems();
  const asked = rules.prepare ? editable(object) : object;
  rules.prepare?.(object, undefined, { server, problems, identity, isRecorded: false });
  validate(model, object, undefined, undefined, problems);
  const holder = server.store.get(model.name, metadata);
  if (holder) throw alreadyExists(info, metadata.name, holder.metadata.deletionTimestamp !== undefined);
  recordWrite(server, model, object, undefined, asked, options, write);
  if (!options.dryRun) commit(server, undefined, object);
  return object;
}

const emptyStatuses = new WeakMap<KindModel, unknown>();

/** A built-in kind's status is never absent, and a CRD may give its kind's a default. */
function emptyStatus(model: KindModel): unknown {
  if (!emptyStatuses.has(model))
    emptyStatuses.set(model, (model.decode({ metadata: {} }, undefined, true) as Draft)['status']);
  return emptyStatuses.get(model);
}

/** Gives the object the name and UID that it lacks: the environment's if they are free, or else random ones. */
export function identify(server: Server, model: KindModel, object: KubeObject): Identity | undefined {
  const { store, random } = server;
  const { metadata } = object;
  const identity = server.env.identify?.(object);
  if (!metadata.name && metadata.generateName) {
    const prefix = metadata.generateName.slice(0, MAX_PREFIX_LENGTH);
    metadata.name = identity?.name ?? prefix + random.nameSuffix();
    while (store.get(model.name, metadata)) metadata.name = prefix + random.nameSuffix();
  }
  metadata.uid ??= identity?.uid && !store.knowsUid(identity.uid) ? identity.uid : random.uid();
  return identity;
}

/** A StatefulSet's Pod has a `generateName` too, and a name that is no matter of chance. */
export function hasGeneratedName({ metadata: { name, generateName } }: KubeObject): boolean {
  const prefix = generateName?.slice(0, MAX_PREFIX_LENGTH);
  return !!prefix && name.startsWith(prefix) && name.length === prefix.length + SUFFIX_LENGTH;
}

/** Nothing new may enter a namespace, or a custom kind, that is being deleted. */
function checkContainers({ store }: Server, { info, origin, name: kind }: KindModel, { metadata }: KubeObject): void {
  const { namespace } = metadata;
  if (origin === 'custom' && store.definitions.get(kind)?.metadata.deletionTimestamp) {
    throw forbidden(info, '', 'create not allowed while custom resource definition is terminating');
  }
  if (!namespace) {
    if (!info.namespaced || origin === 'unknown') return;
    throw badRequest(`an empty namespace may not be set during creation: the ${info.kind} needs a metadata.namespace`);
  }
  if (store.notes.size > 0 && store.notes.get(deletedNamespace(namespace))) {
    throw notFound({ apiVersion: 'v1', plural: 'namespaces' }, namespace);
  }
  if (!store.get('Namespace', { name: namespace })?.metadata.deletionTimestamp) return;
  const why = `unable to create new content in namespace ${namespace} because it is being terminated`;
  throw forbidden(info, metadata.name ?? metadata.generateName ?? 'Unknown', why, [
    {
      reason: 'NamespaceTerminating',
      message: `namespace ${namespace} is being terminated`,
      field: 'metadata.namespace',
    },
  ]);
}
