import { equal, type KubeObject } from '#kube';
import { conflict, invalid, notFound, outdated } from '../errors.js';
import type { KindModel } from '../kind-model.js';
import { changesOwnership, recordWrite, type Write } from '../ownership/ledger.js';
import { Problems } from '../problems.js';
import type { Server } from '../server.js';
import type { Draft, WriteOptions } from '../types.js';
import { commitUpdate } from './commit.js';
import { createDecoded } from './create.js';
import { assign, decodeObject, editable, keyOf } from './decode-object.js';
import { validate } from './validate.js';

export function update(server: Server, draft: Draft, options: WriteOptions): KubeObject {
  const model = server.model(draft);
  const { info, rules } = model;
  const key = keyOf(draft);
  checkSubresource(model, key.name, options);
  const old = server.find(model, key);
  const object = decodeObject(model, draft, old);
  const { uid, resourceVersion } = object.metadata;
  const write = { claimed: draft.metadata.managedFields };
  if (!old && (!rules.createsOnUpdate || (options.subresource && !uid))) throw notFound(info, key.name);
  if (uid && uid !== old?.metadata.uid) {
    const why = `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${old?.metadata.uid ?? ''}`;
    throw conflict(info, key.name, `StorageError: invalid object, Code: 4, AdditionalErrorMsg: ${why}`);
  }
  if (!old) return createDecoded(server, model, object, options, write);
  if (!resourceVersion && rules.needsResourceVersion) {
    const problems = new Problems();
    problems.invalid('metadata.resourceVersion', 0, 'must be specified for an update');
    throw invalid(info.apiVersion, info.plural, key.name, problems.causes);
  }
  return updateDecoded(server, model, object, old, options, write);
}

export function checkSubresource({ info }: KindModel, name: string, { subresource }: WriteOptions): void {
  if (!subresource || (['status', 'finalize'].includes(subresource) && info.subresources.includes(subresource))) return;
  throw notFound(info, name);
}

/** Whether going from `old` to `object` starts a new generation. */
export function isNewGeneration({ rules, info }: KindModel, object: KubeObject, old: KubeObject): boolean {
  if (typeof rules.generation !== 'string') return rules.generation?.(object, old) ?? false;
  const differs = (key: string): boolean =>
    key !== 'metadata' &&
    key !== 'apiVersion' &&
    !(key === 'status' && info.hasStatus) &&
    !equal(object[key], old[key]);
  for (const key in object) if (differs(key)) return true;
  for (const key in old) if (object[key] === undefined && differs(key)) return true;
  return false;
}

/** What is left of a request once the parts that its endpoint may not change are set back. */
function confined({ info, rules }: KindModel, object: KubeObject, old: KubeObject, subresource?: string): KubeObject {
  if (subresource !== 'status') {
    if (info.hasStatus) assign(object, 'status', old['status']);
    return object;
  }
  const next = editable(old);
  assign(next, 'status', object['status']);
  if (!rules.ignoresMetadataInStatus) next.metadata = object.metadata;
  for (const key of rules.keptInStatus ?? []) assign(next.metadata, key, old.metadata[key]);
  next.apiVersion = object.apiVersion;
  return next;
}

export function updateDecoded(
  server: Server,
  model: KindModel,
  decoded: KubeObject,
  old: KubeObject,
  options: WriteOptions,
  write: Write,
): KubeObject {
  const { subresource, dryRun } = options;
  const was = old.metadata;
  const { resourceVersion } = decoded.metadata;
  if (resourceVersion && resourceVersion !== was.resourceVersion && resourceVersion !== '0') {
    throw outdated(model.info, was.name);
  }
  const object = confined(model, decoded, old, subresource);
  const { metadata } = object;
  metadata.uid ??= was.uid;
  assign(metadata, 'resourceVersion', was.resourceVersion);
  assign(metadata, 'creationTimestamp', was.creationTimestamp);
  assign(metadata, 'generation', was.generation);
  assign(metadata, 'deletionTimestamp', was.deletionTimestamp ?? metadata.deletionTimestamp);
  assign(metadata, 'deletionGracePeriodSeconds', metadata.deletionGracePeriodSeconds ?? was.deletionGracePeriodSeconds);

  const problems = write.problems ?? new Problems();
  const { prepare } = model.rules;
  const asked = subresource ? decoded : prepare ? editable(object) : object;
  if (!subresource) prepare?.(object, old, { server, problems, isRecorded: false });
  if (problems.causes.length === 0 && isSame(object, old) && !changesOwnership(old, write, subresource)) return old;
  validate(model, object, old, subresource, problems);
  if (!subresource && isNewGeneration(model, object, old)) metadata.generation = (was.generation ?? 0) + 1;
  recordWrite(server, model, object, old, asked, options, write);
  if (!dryRun) commitUpdate(server, old, object);
  return object;
}

/** Naming another version of its kind does not change an object. */
export function isSame(object: KubeObject, old: KubeObject): boolean {
  return equal(object.apiVersion === old.apiVersion ? object : { ...object, apiVersion: old.apiVersion }, old);
}
