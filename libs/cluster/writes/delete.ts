import { equal, groupKind, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import { conflict, forbidden, invalid, notFound } from '../errors.js';
import { inheritOwnership } from '../ownership/ledger.js';
import { Problems } from '../problems.js';
import type { Server } from '../server.js';
import { CRD } from '../store/store.js';
import type { DeleteOptions } from '../types.js';
import { commit, isHeld } from './commit.js';
import { assign, editable } from './decode-object.js';

export const ORPHAN = 'orphan';
export const FOREGROUND = 'foregroundDeletion';
export const CRD_CLEANUP = 'customresourcecleanup.apiextensions.k8s.io';
const IMMORTAL_NAMESPACES = ['default', 'kube-system', 'kube-public'];

type Policy = DeleteOptions['propagationPolicy'];

export function deleteObject(server: Server, type: ObjectType, key: ObjectKey, options: DeleteOptions): KubeObject {
  const model = server.model(type);
  const { propagationPolicy, preconditions, dryRun } = options;
  const problems = new Problems();
  problems.oneOf('propagationPolicy', propagationPolicy ?? undefined, ['Foreground', 'Background', 'Orphan', 'nil']);
  if (problems.causes.length > 0) throw invalid('meta.k8s.io/v1', 'DeleteOptions', '', problems.causes);
  const old = server.find(model, key);
  if (model.name === 'Namespace' && IMMORTAL_NAMESPACES.includes(key.name)) {
    throw forbidden(model.info, key.name, 'this namespace may not be deleted');
  }
  if (!old) throw notFound(model.info, key.name);
  for (const [field, title, likely] of [
    ['uid', 'UID', 'deleted and then recreated'],
    ['resourceVersion', 'ResourceVersion', 'modified'],
  ] as const) {
    const [wanted, held] = [preconditions?.[field], old.metadata[field]];
    if (typeof wanted !== 'string' || wanted === held) continue;
    const why = `the ${title} in the precondition (${wanted}) does not match the ${title} in record (${held}). The object might have been ${likely}`;
    throw conflict({ apiVersion: type.apiVersion, plural: type.kind }, key.name, why);
  }
  return deleteStored(server, old, propagationPolicy ?? undefined, dryRun);
}

/** A policy replaces the collector's finalizers. Without one they stand, or else the kind's default does. */
function finalizersFor(server: Server, old: KubeObject, policy: Policy): string[] {
  const held = old.metadata.finalizers ?? [];
  const standing = held.find((finalizer) => finalizer === ORPHAN || finalizer === FOREGROUND);
  const unasked = standing ?? (server.model(old).rules.orphansByDefault ? ORPHAN : undefined);
  const wanted = policy === 'Orphan' ? ORPHAN : policy === 'Foreground' ? FOREGROUND : policy ? undefined : unasked;
  if (wanted === standing) return held;
  return [...held.filter((finalizer) => finalizer !== standing), ...(wanted ? [wanted] : [])];
}

/** Removes an object, or marks it if finalizers hold it. Returns its last state. */
export function deleteStored(server: Server, old: KubeObject, policy: Policy, dryRun = false): KubeObject {
  const kind = groupKind(old);
  const next = editable(old);
  const { metadata } = next;
  const finalizers = finalizersFor(server, old, policy);
  const cleanup = kind === CRD && !metadata.deletionTimestamp && !finalizers.includes(CRD_CLEANUP) ? [CRD_CLEANUP] : [];
  assign(metadata, 'finalizers', finalizers.length + cleanup.length > 0 ? [...finalizers, ...cleanup] : undefined);
  if (!isHeld(next)) {
    if (dryRun) return old;
    commit(server, old, undefined);
    metadata.resourceVersion = String(server.resourceVersion);
    inheritOwnership(next, old, server.model(old));
    return next;
  }
  if (!metadata.deletionTimestamp) {
    metadata.deletionTimestamp = server.timestamp();
    if (kind === 'Namespace') next['status'] = { ...next['status'], phase: 'Terminating' };
    else if (kind !== CRD) {
      metadata.deletionGracePeriodSeconds = 0;
      if (metadata.generation) metadata.generation++;
    }
  }
  if (equal(next, old)) return old;
  inheritOwnership(next, old, server.model(old));
  if (!dryRun) commit(server, old, next);
  return next;
}
