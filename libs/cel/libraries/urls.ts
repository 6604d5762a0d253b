import { parsers, type Library } from '../library.js';
import { Opaque } from '../values.js';

// The WHATWG parser would normalise hosts, ports and paths. Go's, which Kubernetes uses, keeps them as written.
const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#.*)?$/is;
const HOST = /^(?:\[([^\]]*)\]|([^\s[\]\\^`{|}]*?))(?::(\d*))?$/;
const BAD_ESCAPE = /%(?![\da-f]{2})/i;

class Url extends Opaque {
  constructor(
    readonly identity: string,
    readonly parts: Record<'scheme' | 'host' | 'hostname' | 'port' | 'path' | 'query', string>,
  ) {
    super();
  }
}

/** An absolute URL, or an absolute path. */
export function parseUrl(text: string): Opaque | undefined {
  const [matched, scheme = '', host = '', path = '', query = ''] = PARTS.exec(text) ?? [];
  if (!matched || /\p{Cc}/u.test(text) || BAD_ESCAPE.test(path) || (!scheme && text[0] !== '/')) return undefined;
  const [isHost, bracketed, name, port = ''] = HOST.exec(host) ?? [];
  if (isHost === undefined || (!port && name?.includes(':'))) return undefined;
  const hostname = bracketed ?? name ?? '';
  // After a scheme, text without a slash is opaque, as in `mailto:ann@example.com`.
  const ownPath = path[0] === '/' ? path : '';
  return new Url(text, { scheme: scheme.toLowerCase(), host, hostname, port, path: ownPath, query });
}

function queryOf({ parts }: Url): Map<string, string[]> {
  const query = new URLSearchParams(parts.query);
  return new Map([...query.keys()].map((key) => [key, query.getAll(key)]));
}

export const urls: Library = {
  types: { URL: Url },
  functions: {
    ...parsers('url', 'URL', parseUrl),
    'URL.getScheme(): string': ({ parts }: Url) => parts.scheme,
    'URL.getHost(): string': ({ parts }: Url) => parts.host,
    'URL.getHostname(): string': ({ parts }: Url) => parts.hostname,
    'URL.getPort(): string': ({ parts }: Url) => parts.port,
    'URL.getEscapedPath(): string': ({ parts }: Url) => parts.path.replace(/[^%[\]]+/g, encodeURI),
    'URL.getQuery(): map<string, list<string>>': queryOf,
  },
};
