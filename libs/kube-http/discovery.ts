import { groupOf, type JsonMap, type ObjectType } from '#kube';
import type { Catalog } from './catalog.js';
import type { HttpRequest } from './exchange.js';
import { JSON_TYPE, negotiate, type Reply } from './media.js';
import { SUBRESOURCES, versionOf, type Resource } from './resource.js';

const VERSION = {
  major: '1',
  minor: '34',
  gitVersion: 'v1.34.0+relist',
  gitCommit: '',
  gitTreeState: '',
  buildDate: '',
  goVersion: '',
  compiler: '',
  platform: `${process.platform}/${process.arch}`,
};

/** What says which resources exist; nothing for any other path. */
export function discovery(catalog: Catalog, path: string, request: HttpRequest): Reply | undefined {
  if (path === '/version') return { body: VERSION };
  if (['/healthz', '/livez', '/readyz'].includes(path)) return { body: Buffer.from('ok'), contentType: 'text/plain' };
  if (path === '')
    return {
      body: { paths: ['/api', '/apis', '/healthz', '/livez', '/openapi/v2', '/openapi/v3', '/readyz', '/version'] },
    };
  if (path === '/api' || path === '/apis') return root(catalog, path === '/api', request);
  const [, group] = /^\/apis\/([^/]+)$/.exec(path) ?? [];
  if (group !== undefined && catalog.groups().has(group)) {
    return { body: { kind: 'APIGroup', apiVersion: 'v1', ...legacyGroup(group, catalog.groups().get(group)!) } };
  }
  const [, groupVersion] = /^\/api\/([^/]+)$/.exec(path) ?? /^\/apis\/([^/]+\/[^/]+)$/.exec(path) ?? [];
  const resources = catalog.resourcesOf(groupVersion ?? '').flatMap(legacyResources);
  return resources.length === 0
    ? undefined
    : { body: { kind: 'APIResourceList', apiVersion: 'v1', groupVersion, resources } };
}

function root(catalog: Catalog, core: boolean, request: HttpRequest): Reply {
  const groups = [...catalog.groups()].filter(([name]) => (name === '') === core);
  const aggregated = negotiate(request, ['APIGroupDiscoveryList']);
  if (aggregated) {
    const version = aggregated.version === 'v2beta1' ? 'v2beta1' : 'v2';
    const items = groups.map(([name, apiVersions]) => ({
      metadata: name ? { name } : {},
      versions: apiVersions.map((apiVersion) => ({
        version: versionOf(apiVersion),
        resources: catalog.resourcesOf(apiVersion).map(aggregatedResource),
        freshness: 'Current',
      })),
    }));
    return {
      contentType: `${JSON_TYPE};g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`,
      body: { kind: 'APIGroupDiscoveryList', apiVersion: `apidiscovery.k8s.io/${version}`, metadata: {}, items },
    };
  }
  if (!core)
    return { body: { kind: 'APIGroupList', apiVersion: 'v1', groups: groups.map((group) => legacyGroup(...group)) } };
  const serverAddressByClientCIDRs = [{ clientCIDR: '0.0.0.0/0', serverAddress: request.headers.host }];
  return { body: { kind: 'APIVersions', versions: ['v1'], serverAddressByClientCIDRs } };
}

function legacyGroup(name: string, apiVersions: string[]): JsonMap {
  const versions = apiVersions.map((groupVersion) => ({ groupVersion, version: versionOf(groupVersion) }));
  return { name, versions, preferredVersion: versions[0] };
}

export function groupVersionKind({ apiVersion, kind }: ObjectType): { group: string; version: string; kind: string } {
  return { group: groupOf(apiVersion), version: versionOf(apiVersion), kind };
}

function legacyResources(resource: Resource): JsonMap[] {
  const { plural, namespaced, kind, verbs, shortNames, categories } = resource;
  return [
    {
      name: plural,
      singularName: resource.singular ?? kind.toLowerCase(),
      namespaced,
      kind,
      verbs,
      shortNames,
      categories,
    },
    ...resource.subresources.map((name) => {
      const { verbs, type } = SUBRESOURCES[name]!;
      return {
        name: `${plural}/${name}`,
        singularName: '',
        namespaced,
        kind,
        ...(type && groupVersionKind(type)),
        verbs,
      };
    }),
  ];
}

function aggregatedResource(resource: Resource): JsonMap {
  const { verbs, shortNames, categories } = resource;
  return {
    resource: resource.plural,
    responseKind: groupVersionKind(resource),
    scope: resource.namespaced ? 'Namespaced' : 'Cluster',
    singularResource: resource.singular ?? resource.kind.toLowerCase(),
    verbs,
    shortNames,
    categories,
    subresources: resource.subresources.map((subresource) => {
      const { verbs, type = resource } = SUBRESOURCES[subresource]!;
      return { subresource, responseKind: groupVersionKind(type), verbs };
    }),
  };
}
