import type { IncomingMessage } from 'node:http';
import { groupKind, type KindInfo } from '#kube';
import type { ApiCall, Verb } from '#kube-http';

const RESOURCE_PATH =
  /^\/(?:api|apis(\/[^/]+))(\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/(?!status$|finalize$)))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?$/;

function verbOf({ method, headers }: IncomingMessage, query: URLSearchParams, hasName: boolean): Verb {
  if (method === 'POST') return 'create';
  if (method === 'PUT') return 'update';
  if (method === 'PATCH') return headers['content-type']?.includes('apply-patch') ? 'apply' : 'patch';
  if (method === 'DELETE') return hasName ? 'delete' : 'deletecollection';
  if (/^(true|1)$/i.test(query.get('watch') ?? '')) return 'watch';
  return hasName ? 'get' : 'list';
}

/** What a request asks for, if it is for one of these kinds. */
export function callOf(request: IncomingMessage, kinds: KindInfo[]): ApiCall | undefined {
  const { pathname, searchParams: query } = new URL(request.url!, 'https://127.0.0.1');
  const [, group = '', version, namespace, plural, name, subresource] = RESOURCE_PATH.exec(pathname) ?? [];
  const info = kinds.find((kind) => kind.plural === plural && `/${kind.apiVersion}` === group + version);
  if (!info) return undefined;
  const userAgent = request.headers['user-agent'] ?? '';
  return {
    verb: verbOf(request, query, name !== undefined),
    type: { apiVersion: info.apiVersion, kind: info.kind },
    kind: groupKind(info),
    namespace,
    name: name && decodeURIComponent(name),
    subresource,
    dryRun: query.has('dryRun'),
    userAgent,
    manager: query.get('fieldManager') ?? userAgent.split('/')[0]!,
  };
}
