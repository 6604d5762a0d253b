import { createHash } from 'node:crypto';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { groupOf, type JsonMap } from '#kube';
import { jsonFieldsOf, messageOfKind } from './api-types.js';
import type { Catalog } from './catalog.js';
import { groupVersionKind } from './discovery.js';
import type { HttpRequest } from './exchange.js';
import { APPLY_TYPE, JSON_TYPE, PATCH_TYPES, type Reply } from './media.js';
import { pathOf, versionOf, type Resource } from './resource.js';
import { definitionOf, OBJECT_META, objectSchema, SCHEMA_PREFIX } from './schemas.js';

const INFO = { title: 'Kubernetes', version: 'v1.34.0' };
const WRITE_PARAMETERS = ['dryRun', 'fieldManager', 'fieldValidation'].map((name) => ({
  name,
  in: 'query',
  schema: { type: 'string' },
}));

/** What kubectl reads to validate, to work out a patch, and to explain a field. */
export function openApi(catalog: Catalog, path: string, request: HttpRequest): Reply | undefined {
  if (path === '/openapi/v2') return emptySwagger(request);
  const apiVersions = [...catalog.groups().values()].flat();
  if (path === '/openapi/v3') {
    const entries = apiVersions.map((apiVersion) => {
      const hash = createHash('sha256')
        .update(JSON.stringify(catalog.resourcesOf(apiVersion)))
        .digest('hex');
      return [pathOf(apiVersion).slice(1), { serverRelativeURL: `/openapi/v3${pathOf(apiVersion)}?hash=${hash}` }];
    });
    return { body: { paths: Object.fromEntries(entries) } };
  }
  const apiVersion = apiVersions.find((candidate) => path === `/openapi/v3${pathOf(candidate)}`);
  return apiVersion === undefined ? undefined : { body: documentOf(catalog.resourcesOf(apiVersion)) };
}

function documentOf(resources: Resource[]): JsonMap {
  const schemas: JsonMap = {};
  const include = (type: string): void => {
    const message = type.replace(/^(\[]|{})+/, '');
    const fields = message in schemas ? undefined : jsonFieldsOf(message);
    if (!fields) return;
    schemas[message] = definitionOf(message);
    for (const field of fields) include(field.type);
  };
  include(OBJECT_META);
  const paths: JsonMap = {};
  for (const resource of resources) {
    const { apiVersion, kind } = resource;
    const name =
      messageOfKind(resource) ?? [...groupOf(apiVersion).split('.').reverse(), versionOf(apiVersion), kind].join('.');
    include(name);
    schemas[name] = { ...objectSchema(resource), 'x-kubernetes-group-version-kind': [groupVersionKind(resource)] };
    Object.assign(paths, pathsOf(resource, { schema: { $ref: SCHEMA_PREFIX + name } }));
  }
  return { openapi: '3.0.0', info: INFO, paths, components: { schemas } };
}

function pathsOf(resource: Resource, media: JsonMap): JsonMap {
  const operation = (action: string, bodyTypes: string[] = []): JsonMap => ({
    'x-kubernetes-action': action,
    'x-kubernetes-group-version-kind': groupVersionKind(resource),
    responses: { 200: { description: 'OK', content: { [JSON_TYPE]: media } } },
    ...(bodyTypes.length > 0 && {
      parameters: WRITE_PARAMETERS,
      requestBody: { content: Object.fromEntries(bodyTypes.map((type) => [type, type === JSON_TYPE ? media : {}])) },
    }),
  });
  const collection = `${pathOf(resource.apiVersion)}${resource.namespaced ? '/namespaces/{namespace}' : ''}/${resource.plural}`;
  const paths: JsonMap = { [collection]: { post: operation('post', [JSON_TYPE]) } };
  if (resource.verbs.includes('get')) {
    paths[`${collection}/{name}`] = {
      get: operation('get'),
      put: operation('put', [JSON_TYPE]),
      patch: operation('patch', patchTypesOf(resource)),
      delete: operation('delete'),
    };
  }
  return paths;
}

export function patchTypesOf({ custom }: Resource): string[] {
  return [...Object.keys(PATCH_TYPES).filter((type) => !custom || PATCH_TYPES[type] !== 'strategic'), APPLY_TYPE];
}

// Helm, and kubectl for a `List`, fail without version 2, but let through any kind that it does not describe.
function emptySwagger(request: HttpRequest): Reply {
  if (!request.headers.accept?.includes('protobuf'))
    return { body: { swagger: '2.0', info: INFO, paths: {}, definitions: {} } };
  const writer = new BinaryWriter();
  const field = (number: number): BinaryWriter => writer.tag(number, WireType.LengthDelimited);
  // gnostic's Document: swagger = 1, info = 2 (title = 1, version = 2), paths = 8, definitions = 9.
  field(1).string('2.0');
  field(2).fork();
  field(1).string(INFO.title);
  field(2).string(INFO.version).join();
  field(8).fork().join();
  field(9).fork().join();
  return {
    body: Buffer.from(writer.finish()),
    contentType: 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf',
  };
}
