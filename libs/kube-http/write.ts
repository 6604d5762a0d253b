import {
  ApiError,
  badRequest,
  isMap,
  jsonPatch,
  mergePatch,
  strategicPatch,
  type JsonMap,
  type KubeObject,
  type ObjectType,
} from '#kube';
import { flag, optionsKindOf, type ApiRequest } from './api-request.js';
import type { Answer, ServerContext } from './context.js';
import { contentTypeOf, PATCH_TYPES } from './media.js';
import { existing, keyOf } from './read.js';
import { storedTypeOf, type Resource } from './resource.js';
import { objectSchema } from './schemas.js';
import { invalidOption } from './status.js';
import { unknownFields } from './unknown-fields.js';
import type { View } from './view.js';

export function create({ cluster }: ServerContext, request: ApiRequest, view: View): Answer {
  const draft = storable(request);
  const warnings = fieldWarnings(request);
  const object = cluster.create(draft, writeOptions(request));
  return { code: 201, object, body: view.object(object), warnings };
}

export function update({ cluster }: ServerContext, request: ApiRequest, view: View): Answer {
  const draft = storable(request);
  const warnings = fieldWarnings(request);
  const code = cluster.get(draft, keyOf(request.call)) ? 200 : 201;
  const object = cluster.update(draft, writeOptions(request));
  return { code, object, body: view.object(object), warnings };
}

export function apply({ cluster }: ServerContext, request: ApiRequest, view: View): Answer {
  const { query, call } = request;
  if (!query.get('fieldManager'))
    throw invalidOption('PatchOptions', 'fieldManager', 'Required value', 'is required for apply patch');
  if (!isMap(call.body) || !call.body['apiVersion'] || !call.body['kind'])
    throw badRequest('an applied object needs apiVersion and kind');
  const draft = storable(request);
  const code = cluster.get(draft, keyOf(call)) ? 200 : 201;
  const object = cluster.apply(draft, { ...writeOptions(request), force: flag(query, 'force') });
  return { code, object, body: view.object(object) };
}

export function patch({ cluster }: ServerContext, request: ApiRequest, view: View): Answer {
  const { http, query, resource, call } = request;
  if (query.has('force'))
    throw invalidOption('PatchOptions', 'force', 'Forbidden', 'may not be specified for non-apply patch');
  if (call.body === undefined) throw badRequest('the patch is empty');
  const { conversion } = resource;
  const current = existing(cluster, request);
  const warnings = fieldWarnings(request);
  const object = conversion
    ? cluster.update(
        conversion.toStored(patched(request, conversion.fromStored(current)) as KubeObject),
        writeOptions(request),
      )
    : cluster.patch(storedTypeOf(resource), keyOf(call), call.body, {
        ...writeOptions(request),
        type: PATCH_TYPES[contentTypeOf(http)],
      });
  return { object, body: view.object(object), warnings };
}

/** Patches something that is not stored in the form that the client sees. */
export function patched({ http, call }: ApiRequest, target: JsonMap): unknown {
  const type = PATCH_TYPES[contentTypeOf(http)];
  return (type === 'json' ? jsonPatch : type === 'strategic' ? strategicPatch : mergePatch)(target, call.body);
}

function writeOptions({ call: { manager, dryRun, subresource } }: ApiRequest): {
  manager: string;
  dryRun: boolean;
  subresource?: 'status' | 'finalize';
} {
  return { manager, dryRun, subresource: subresource as 'status' | 'finalize' | undefined };
}

function storable(request: ApiRequest): KubeObject {
  const object = addressed(request, request.call.body, request.resource);
  return request.resource.conversion?.toStored(object) ?? object;
}

/** A body with the type and namespace that its URL implies, after checking that it claims no others. */
export function addressed({ call }: ApiRequest, body: unknown, { apiVersion, kind }: ObjectType): KubeObject {
  const refuse = (why: string): ApiError => badRequest(`the body cannot be handled as a ${kind}: ${why}`);
  if (!isMap(body)) throw refuse('it is not an object');
  const given = body['metadata'] ?? {};
  if (!isMap(given)) throw refuse('its metadata is not an object');
  if (body['kind'] && body['kind'] !== kind) throw refuse(`its kind is ${JSON.stringify(body['kind'])}`);
  if (body['apiVersion'] && body['apiVersion'] !== apiVersion) {
    throw badRequest(
      `the API version in the data (${String(body['apiVersion'])}) does not match the expected API version (${apiVersion})`,
    );
  }
  const { namespace, ...metadata } = given;
  if (namespace && call.namespace !== undefined && namespace !== call.namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  if (call.verb !== 'create' && metadata['name'] !== call.name) {
    throw badRequest(
      `the name of the object (${String(metadata['name'] ?? '')}) does not match the name on the URL (${call.name})`,
    );
  }
  if (call.namespace !== undefined) metadata['namespace'] = call.namespace;
  return { ...body, apiVersion, kind, metadata } as unknown as KubeObject;
}

const schemas = new WeakMap<Resource, JsonMap>();

function fieldWarnings({ http, query, resource, call }: ApiRequest): string[] {
  const mode = query.get('fieldValidation') || 'Warn';
  if (mode === 'Ignore') return [];
  if (mode !== 'Warn' && mode !== 'Strict') {
    throw invalidOption(
      optionsKindOf(http),
      'fieldValidation',
      'Unsupported value',
      `${JSON.stringify(mode)}: supported values: "", "Ignore", "Strict", "Warn"`,
    );
  }
  if (!schemas.has(resource)) schemas.set(resource, objectSchema(resource));
  const isPatch = call.verb === 'patch';
  const problems = unknownFields(call.body, schemas.get(resource)!, isPatch).map(
    (path) => `unknown field ${JSON.stringify(path)}`,
  );
  if (mode === 'Warn' || problems.length === 0) return problems;
  const message = `strict decoding error: ${problems.join(', ')}`;
  const { kind, apiVersion } = resource;
  if (!isPatch)
    throw badRequest(`${kind} in version "${apiVersion.split('/').pop()}" cannot be handled as a ${kind}: ${message}`);
  throw new ApiError(422, 'Invalid', `${kind} "${call.name}" is invalid: patch: ${message}`, {
    causes: [{ reason: 'FieldValueInvalid', message, field: 'patch' }],
  });
}
