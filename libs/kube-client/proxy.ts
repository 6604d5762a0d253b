import { BlockList, isIP } from 'node:net';

/** The proxy that Go would take from the environment. It never uses one for loopback. */
export function proxyFor(url: string, env: NodeJS.ProcessEnv): string | undefined {
  const { protocol, hostname, port } = new URL(url);
  const isSecure = protocol === 'https:';
  const proxy = isSecure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy) return undefined;
  const exceptions = ['localhost', '127.0.0.0/8', '::1', ...(env.NO_PROXY || env.no_proxy || '').split(',')];
  const host = hostname.replace(/^\[|\]$/g, '');
  const ownPort = `:${port || (isSecure ? 443 : 80)}`;
  const withoutPort = (entry: string): string => (entry.endsWith(ownPort) ? entry.slice(0, -ownPort.length) : entry);
  if (exceptions.some((entry) => covers(withoutPort(entry.trim().toLowerCase()), host))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function covers(entry: string, host: string): boolean {
  if (entry === '*' || entry === host) return true;
  if (!isIP(host)) return entry !== '' && host.endsWith(entry.replace(/^\*?\.?/, '.'));
  const [network = '', bits] = entry.split('/');
  const family = isIP(host) === 4 ? 'ipv4' : 'ipv6';
  if (isIP(network) !== isIP(host) || !(Number(bits) <= (family === 'ipv4' ? 32 : 128))) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}
