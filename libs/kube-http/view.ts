import type { Cluster } from '#cluster';
import type { JsonMap, KubeObject } from '#kube';
import type { ApiRequest } from './api-request.js';
import type { ServerContext } from './context.js';
import { negotiate, PROTOBUF_TYPE } from './media.js';
import { hasProtobufForm } from './protobuf-encoder.js';
import type { Resource } from './resource.js';
import { cellsOf, columnDefinition, columnsOf } from './table.js';

/** Stored objects in the form that one request asked for: whole, as metadata, or as a table. */
export interface View {
  /** A deleted object is sent with the `resourceVersion` of its deletion. */
  object(stored: KubeObject, resourceVersion?: string): JsonMap;
  list(stored: readonly KubeObject[], metadata: JsonMap): JsonMap;
  /** What a watch's bookmark carries. */
  empty(metadata: JsonMap): JsonMap;
}

/** Whether to answer with the whole object, or a List or watch of them, as protobuf. */
export function wantsProtobuf({ answersInProtobuf }: ServerContext, { http, resource, call }: ApiRequest): boolean {
  if (!answersInProtobuf || http.headers.accept?.split(',')[0] !== PROTOBUF_TYPE) return false;
  const isWholeObject = !call.verb.startsWith('delete') && (!call.subresource || call.subresource === 'status');
  return isWholeObject && !resource.custom && hasProtobufForm(resource);
}

// Stored objects never change, and each is sent several times: in an answer, to watches, and in Lists.
const withOwners = new WeakMap<KubeObject, KubeObject>();

/** An object in the version of `resource`. */
function served(cluster: Cluster, { apiVersion, conversion }: Resource, stored: KubeObject): KubeObject {
  const object = withOwners.get(stored) ?? cluster.withManagedFields(stored);
  withOwners.set(stored, object);
  if (conversion) return conversion.fromStored(object);
  return object.apiVersion === apiVersion ? object : { ...object, apiVersion };
}

export function viewOf(cluster: Cluster, request: ApiRequest, nowMs: () => number): View {
  const view = formOf(cluster, request, nowMs);
  return {
    ...view,
    object(stored, resourceVersion) {
      const shown = view.object(stored);
      return resourceVersion ? { ...shown, metadata: { ...(shown['metadata'] as JsonMap), resourceVersion } } : shown;
    },
  };
}

function formOf(cluster: Cluster, { http, query, resource, call }: ApiRequest, nowMs: () => number): View {
  const isList = call.verb === 'list' || call.verb === 'deletecollection';
  const form = negotiate(http, ['Table', isList ? 'PartialObjectMetadataList' : 'PartialObjectMetadata']);
  const whole = (stored: KubeObject): KubeObject => served(cluster, resource, stored);
  if (!form) {
    const { apiVersion, kind, listKind = `${kind}List` } = resource;
    return {
      object: whole,
      list: (stored, metadata) => ({ kind: listKind, apiVersion, metadata, items: stored.map(whole) }),
      empty: (metadata) => ({ kind, apiVersion, metadata }),
    };
  }
  const apiVersion = `meta.k8s.io/${form.version}`;
  const empty = (metadata: object): JsonMap => ({ kind: 'PartialObjectMetadata', apiVersion, metadata });
  const partial = (stored: KubeObject): JsonMap => empty(whole(stored).metadata);
  if (form.as !== 'Table') {
    return {
      object: partial,
      list: (stored, metadata) => ({ kind: form.as, apiVersion, metadata, items: stored.map(partial) }),
      empty,
    };
  }
  const columns = columnsOf(resource);
  const included = query.get('includeObject');
  const table: View['list'] = (stored, metadata) => ({
    kind: 'Table',
    apiVersion,
    metadata,
    columnDefinitions: columns.map(columnDefinition),
    rows: stored.map((object) => ({
      cells: cellsOf(columns, object, nowMs()),
      object: included === 'None' ? null : included === 'Object' ? whole(object) : partial(object),
    })),
  });
  return {
    object: (stored) => table([stored], { resourceVersion: stored.metadata.resourceVersion }),
    list: table,
    empty: (metadata) => table([], metadata),
  };
}
