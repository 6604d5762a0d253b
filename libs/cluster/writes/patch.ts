import {
  ApiError,
  badRequest,
  isMap,
  jsonPatch,
  mergePatch,
  refusal,
  strategicPatch,
  type KubeObject,
  type ObjectKey,
  type ObjectType,
} from '#kube';
import { copyJson } from '../decode/copy.js';
import { invalid, notFound } from '../errors.js';
import type { KindModel } from '../kind-model.js';
import { Problems } from '../problems.js';
import type { Server } from '../server.js';
import type { Draft, PatchOptions } from '../types.js';
import { decodeObject } from './decode-object.js';
import { checkSubresource, updateDecoded } from './update.js';

function patched(model: KindModel, target: KubeObject, body: unknown, type: string): unknown {
  if (type === 'json') return jsonPatch(target, body);
  if (!isMap(body)) throw badRequest(`a ${type} patch must be an object`);
  return type === 'merge' ? mergePatch(target, body) : strategicPatch(target, body, model.schema);
}

/** A patch that leaves the object unreadable is a 422, where the same object in an update is a 400. */
function decodePatched(model: KindModel, draft: Draft, old: KubeObject): KubeObject {
  try {
    return decodeObject(model, draft, old);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const problems = new Problems();
    problems.invalid('patch', '', error.message);
    throw invalid('v1', '', '', problems.causes);
  }
}

export function patch(
  server: Server,
  type: ObjectType,
  key: ObjectKey,
  body: unknown,
  options: PatchOptions,
): KubeObject {
  const model = server.model(type);
  const patchType = options.type ?? 'merge';
  const accepted = model.origin === 'custom' ? ['json', 'merge'] : ['json', 'merge', 'strategic'];
  if (!accepted.includes(patchType)) {
    const why = `a ${type.kind} takes no patch of type "${patchType}"; accepted types are ${accepted.join(', ')}`;
    throw refusal(415, 'UnsupportedMediaType', `the body of the request was in an unknown format - ${why}`);
  }
  const old = server.find(model, key);
  checkSubresource(model, key.name, options);
  if (!old) throw notFound(model.info, key.name);
  const target = old.apiVersion === type.apiVersion ? old : { ...old, apiVersion: type.apiVersion };
  const draft = patched(model, target, copyJson(body, undefined), patchType) as Draft;
  if (
    !isMap(draft) ||
    (draft.kind ?? type.kind) !== type.kind ||
    (draft.apiVersion ?? type.apiVersion) !== type.apiVersion
  ) {
    throw badRequest(`the patch must leave a ${type.kind} of ${type.apiVersion}`);
  }
  const object = Object.assign(decodePatched(model, draft, old), { apiVersion: type.apiVersion, kind: type.kind });
  const { name = '', namespace = old.metadata.namespace } = object.metadata;
  if (name !== key.name)
    throw badRequest(`the name of the object (${name}) does not match the name on the URL (${key.name})`);
  if (namespace !== old.metadata.namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  if (namespace) object.metadata.namespace = namespace;
  return updateDecoded(server, model, object, old, options, { claimed: draft.metadata.managedFields });
}
