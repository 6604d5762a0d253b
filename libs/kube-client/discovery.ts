import { builtinKinds, groupOf, type ObjectType } from '#kube';
import { InputError } from '#limits';
import { RequestFailure, type ReadOnlyClient } from './client.js';

export interface Resource extends ObjectType {
  plural: string;
  namespaced: boolean;
}

interface ApiResource {
  name: string;
  singularName?: string;
  shortNames?: string[];
  kind: string;
  namespaced: boolean;
  verbs?: string[];
}

/** Finds each name as kubectl does: a plural, a kind or a short name, with an optional `.group`. Core kinds come first. */
export async function findResources(client: ReadOnlyClient, names: readonly string[]): Promise<Resource[]> {
  const { groups } = await client.get<{
    groups?: { preferredVersion: { groupVersion: string }; versions: { groupVersion: string }[] }[];
  }>('/apis');
  const apiVersions = new Set([
    'v1',
    ...(groups ?? []).flatMap((group) =>
      [group.preferredVersion, ...group.versions].map((version) => version.groupVersion),
    ),
  ]);
  const served = new Map<string, ApiResource[] | RequestFailure>();

  async function find(typed: string): Promise<Resource> {
    const [name = '', ...rest] = typed.toLowerCase().split('.');
    const unasked: string[] = [];
    for (const apiVersion of apiVersions) {
      if (rest.length > 0 && ![groupOf(apiVersion), apiVersion.split('/').reverse().join('.')].includes(rest.join('.')))
        continue;
      if (!served.has(apiVersion)) served.set(apiVersion, await resourcesOf(client, apiVersion));
      const resources = served.get(apiVersion)!;
      if (resources instanceof RequestFailure) {
        // An API that is down should not stop the recording of other kinds, but its own must not be sought elsewhere.
        if (resources.code === 429 || isBuiltIn(name, apiVersion)) throw resources;
        unasked.push(apiVersion);
        continue;
      }
      const found = resources.find((resource) => namesOf(resource).includes(name));
      if (!found) continue;
      if (!found.verbs?.includes('watch'))
        throw new InputError(`The server cannot watch "${typed}", so it cannot be recorded.`);
      return { apiVersion, kind: found.kind, plural: found.name, namespaced: found.namespaced };
    }
    const advice =
      unasked.length > 0
        ? `It may be in ${unasked.join(' or ')}, which did not answer.`
        : 'kubectl api-resources lists those that it has.';
    throw new InputError(`The server has no kind named "${typed}". ${advice}`);
  }

  const resources = new Map<string, Resource>();
  for (const name of names) {
    const resource = await find(name);
    resources.set(`${groupOf(resource.apiVersion)}/${resource.plural}`, resource);
  }
  return [...resources.values()];
}

export function pathOf({ apiVersion, plural }: Resource, namespace?: string): string {
  return `${rootOf(apiVersion)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${plural}`;
}

function rootOf(apiVersion: string): string {
  return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}`;
}

function namesOf({ name, singularName, kind, shortNames }: ApiResource): (string | undefined)[] {
  return [name, singularName, kind.toLowerCase(), ...(shortNames ?? [])];
}

function isBuiltIn(name: string, apiVersion: string): boolean {
  const kinds = builtinKinds.filter((kind) => kind.apiVersion === apiVersion);
  return kinds.some(({ plural, singular, shortNames }) => [plural, singular, ...shortNames].includes(name));
}

async function resourcesOf(client: ReadOnlyClient, apiVersion: string): Promise<ApiResource[] | RequestFailure> {
  try {
    const { resources } = await client.get<{ resources?: ApiResource[] }>(rootOf(apiVersion));
    return (resources ?? []).filter(({ name }) => !name.includes('/'));
  } catch (error) {
    if (error instanceof RequestFailure && error.code > 401) return error;
    throw error;
  }
}
