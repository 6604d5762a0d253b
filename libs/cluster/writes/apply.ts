import { badRequest, refusal, type JsonMap, type KubeObject } from '#kube';
import { checkAppliedNulls } from '../custom/applied-nulls.js';
import { copyJson } from '../decode/copy.js';
import { conflict, invalid, notFound } from '../errors.js';
import type { KindModel } from '../kind-model.js';
import { checkConfiguration } from '../ownership/check-configuration.js';
import { appliedFields, compareFields, fieldSchema, formatPath, type FieldSet } from '../ownership/field-set.js';
import { ownersBeforeApply } from '../ownership/ledger.js';
import { mergeApplied, prune, withParents } from '../ownership/merge.js';
import { dispossess, isSameOwner, ownable, type Owner } from '../ownership/owners.js';
import { Problems } from '../problems.js';
import type { Server } from '../server.js';
import type { ApplyOptions, Draft } from '../types.js';
import { createDecoded } from './create.js';
import { decodeObject, keyOf } from './decode-object.js';
import { checkSubresource, updateDecoded } from './update.js';

export function apply(server: Server, draft: Draft, options: ApplyOptions): KubeObject {
  const model = server.model(draft);
  const { schema, info } = model;
  if (typeof options?.manager !== 'string' || !options.manager) {
    const problems = new Problems();
    problems.required('fieldManager', 'is required for apply patch');
    throw invalid('meta.k8s.io/v1', 'PatchOptions', '', problems.causes);
  }
  const { manager, force, subresource } = options;
  const key = keyOf(draft);
  checkSubresource(model, key.name, options);
  const old = server.find(model, key);
  if (!old && subresource) throw notFound(info, key.name);
  if (draft.metadata.managedFields) throw badRequest('metadata.managedFields must be nil');
  const configuration = copyJson(draft, undefined);
  checkConfiguration(configuration, schema);

  const fields = ownable(appliedFields(configuration, schema), model, subresource);
  const applier: Owner = { manager, operation: 'Apply', subresource, apiVersion: draft.apiVersion, fields };
  const owners = old ? ownersBeforeApply(model, old) : [];
  const last = owners.find((owner) => isSameOwner(owner, applier));
  const others = owners.filter((owner) => owner !== last);
  let merged = mergeApplied(old, configuration, schema);
  if (last && [...last.fields].some((path) => !fields.has(path))) {
    merged = prune(
      merged,
      schema,
      withParents([last.fields]),
      withParents([fields, ...others.map((owner) => owner.fields)]),
      model.origin === 'custom' ? null : undefined,
    );
  }
  const comparison = compareFields(old, merged, schema);
  const changed = ownable(comparison.changed, model, subresource);
  const removed = ownable(comparison.removed, model, subresource);
  if (!force) refuseConflicts(others, changed);
  applier.time = last && changed.size + removed.size === 0 ? last.time : server.timestamp();
  const applied = [...dispossess(others, { changed, removed }), ...(fields.size > 0 ? [applier] : [])];

  const object = decodeObject(model, merged as Draft, old);
  const write = { applied, problems: nullsIn(merged as JsonMap, model, subresource) };
  if (old) return updateDecoded(server, model, object, old, options, write);
  if (object.metadata.uid) {
    throw conflict(
      info,
      key.name,
      `uid mismatch: the provided object specified uid ${object.metadata.uid}, and no existing object was found`,
    );
  }
  return createDecoded(server, model, object, options, write);
}

function nullsIn(merged: JsonMap, { origin, info, schema }: KindModel, subresource: string | undefined): Problems {
  const problems = new Problems();
  for (const key in origin === 'custom' ? merged : {}) {
    const isWritten = info.hasStatus ? (key === 'status') === (subresource === 'status') : true;
    if (isWritten && key !== 'metadata') checkAppliedNulls(merged[key], fieldSchema(schema, key), key, problems);
  }
  return problems;
}

function refuseConflicts(others: Owner[], changed: FieldSet): void {
  const conflicts = others
    .map(({ manager, subresource, operation, apiVersion, fields }) => ({
      owner: `${JSON.stringify(manager)}${subresource ? ` with subresource "${subresource}"` : ''}${operation === 'Update' ? ` using ${apiVersion}` : ''}`,
      paths: [...changed]
        .filter((path) => fields.has(path))
        .sort()
        .map(formatPath),
    }))
    .filter(({ paths }) => paths.length > 0);
  const causes = conflicts.flatMap(({ owner, paths }) =>
    paths.map((field) => ({ reason: 'FieldManagerConflict', message: `conflict with ${owner}`, field })),
  );
  if (causes.length === 0) return;
  const listed = conflicts.map(({ owner, paths }) => `conflicts with ${owner}:\n- ${paths.join('\n- ')}`).join('\n');
  const summary =
    causes.length === 1
      ? `1 conflict: ${causes[0]!.message}: ${causes[0]!.field}`
      : `${causes.length} conflicts: ${listed}`;
  throw refusal(409, 'Conflict', `Apply failed with ${summary}`, { causes });
}
