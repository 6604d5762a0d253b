import { groupKind, isMap } from '#kube';
import type { Catalog } from './catalog.js';
import type { HttpRequest } from './exchange.js';
import type { ApiCall, Verb } from './hooks.js';
import { APPLY_TYPE, contentTypeOf, OBJECT_TYPES, PROTOBUF_TYPE, readBody } from './media.js';
import { patchTypesOf } from './openapi.js';
import { storedTypeOf, SUBRESOURCES, type Resource } from './resource.js';
import { invalidOption, methodNotAllowed, unsupportedMediaType } from './status.js';

export interface Target {
  resource: Resource;
  namespace?: string;
  name?: string;
  subresource?: string;
  /** By the old `/watch/` prefix. */
  watch: boolean;
}

export interface ApiRequest {
  http: HttpRequest;
  query: URLSearchParams;
  resource: Resource;
  call: ApiCall;
}

/** What a path such as `/apis/apps/v1/namespaces/shop/deployments/web/scale` names, if it is served. */
export function targetOf(catalog: Catalog, path: string): Target | undefined {
  const [, group, version = '', watch, tail] = /^\/(?:api|apis\/([^/]+))\/([^/]+)\/(watch\/)?(.+)$/.exec(path) ?? [];
  const segments = decoded(tail ?? '');
  const isInNamespace =
    segments[0] === 'namespaces' && segments.length > 2 && !['status', 'finalize'].includes(segments[2]!);
  const namespace = isInNamespace ? segments[1] : undefined;
  const [plural, name, subresource, ...rest] = segments.slice(isInNamespace ? 2 : 0);
  const resource = catalog
    .resourcesOf(group ? `${group}/${version}` : version)
    .find((candidate) => candidate.plural === plural);
  if (!resource || rest.length > 0 || segments.includes('')) return undefined;
  if (resource.namespaced ? name !== undefined && !isInNamespace : isInNamespace) return undefined;
  if (subresource !== undefined && !resource.subresources.includes(subresource)) return undefined;
  return { resource, namespace, name, subresource, watch: watch !== undefined };
}

function decoded(path: string): string[] {
  try {
    return path.split('/').map(decodeURIComponent);
  } catch {
    return [];
  }
}

export function flag(query: URLSearchParams, name: string): boolean {
  return query.has(name) && !['0', 'false'].includes(query.get(name)!.toLowerCase());
}

export async function readRequest(http: HttpRequest, query: URLSearchParams, target: Target): Promise<ApiRequest> {
  const { resource, namespace, subresource } = target;
  const verb = verbOf(http, query, target);
  const isPatch = http.method === 'PATCH';
  const accepted = isPatch
    ? patchTypesOf(resource)
    : OBJECT_TYPES.filter(
        (type) => type !== PROTOBUF_TYPE || !resource.custom || http.method === 'DELETE' || subresource === 'scale',
      );
  if (isPatch && !accepted.includes(contentTypeOf(http))) throw unsupportedMediaType(accepted);
  const body = http.method === 'GET' ? undefined : await readBody(http, accepted);
  const userAgent = http.headers['user-agent'] ?? '';
  const givenName = verb === 'create' && isMap(body) && isMap(body['metadata']) ? body['metadata']['name'] : undefined;
  const call: ApiCall = {
    verb,
    type: { apiVersion: resource.apiVersion, kind: resource.kind },
    kind: groupKind(storedTypeOf(resource)),
    namespace,
    name: target.name ?? (typeof givenName === 'string' ? givenName : undefined),
    subresource,
    labelSelector: query.get('labelSelector') || undefined,
    fieldSelector: query.get('fieldSelector') || undefined,
    dryRun: isDryRun(http, query, body),
    userAgent,
    manager: query.get('fieldManager') || userAgent.split('/')[0]!.slice(0, 128) || 'unknown',
    body,
  };
  return { http, query, resource, call };
}

function verbOf(
  http: HttpRequest,
  query: URLSearchParams,
  { resource, namespace, name, subresource, watch }: Target,
): Verb {
  const isWhole = name === undefined;
  const verbs: Record<string, Verb> = isWhole
    ? { GET: watch || flag(query, 'watch') ? 'watch' : 'list', POST: 'create', DELETE: 'deletecollection' }
    : {
        GET: watch ? 'watch' : 'get',
        PUT: 'update',
        PATCH: 'patch',
        DELETE: 'delete',
        ...(subresource && { POST: 'create' }),
      };
  const verb = verbs[http.method];
  const allowed = subresource === undefined ? resource.verbs : SUBRESOURCES[subresource]!.verbs;
  const spansNamespaces = resource.namespaced && namespace === undefined;
  if (!verb || !allowed.includes(verb) || (spansNamespaces && http.method !== 'GET')) throw methodNotAllowed();
  return verb === 'patch' && contentTypeOf(http) === APPLY_TYPE ? 'apply' : verb;
}

const OPTIONS_KINDS: Record<string, string> = {
  POST: 'CreateOptions',
  PUT: 'UpdateOptions',
  PATCH: 'PatchOptions',
  DELETE: 'DeleteOptions',
};

export function optionsKindOf({ method }: HttpRequest): string {
  return OPTIONS_KINDS[method] ?? 'ListOptions';
}

function isDryRun(http: HttpRequest, query: URLSearchParams, body: unknown): boolean {
  if (http.method === 'GET') return false;
  const inBody = isMap(body)
    ? http.method === 'DELETE'
      ? body
      : body['kind'] === 'Eviction' && body['deleteOptions']
    : undefined;
  const values = [...query.getAll('dryRun'), ...(isMap(inBody) ? [inBody['dryRun'] ?? []].flat() : [])];
  if (values.every((value) => value === 'All')) return values.length > 0;
  throw invalidOption(
    optionsKindOf(http),
    'dryRun',
    'Unsupported value',
    `${JSON.stringify(values)}: supported values: "All"`,
  );
}
