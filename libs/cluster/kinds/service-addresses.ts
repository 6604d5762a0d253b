import { equal, objectId, refusal, type KubeObject } from '#kube';
import { addressesOf } from '../store/addresses.js';
import type { Struct } from '../types.js';
import type { Preparation } from './rules.js';

/** The server hands out node ports from here up, and leaves the lowest of its range to those who ask for one. */
const FIRST_NODE_PORT = 30_086;
const NODE_PORT_COUNT = 32_768 - FIRST_NODE_PORT;
/** The hosts of 10.96.0.0/12, less its first 256. */
const IP_COUNT = 2 ** 20 - 257;

export const needsNodePorts = ({ type }: Struct): boolean => type === 'NodePort' || type === 'LoadBalancer';
export const needsHealthCheck = (spec: Struct): boolean =>
  spec['type'] === 'LoadBalancer' && spec['externalTrafficPolicy'] === 'Local';
const familyOf = (ip: string): string => (ip.includes(':') ? 'IPv6' : 'IPv4');
const drawnPort = (port: number): string => `drawn node port ${port}`;

/** The first free one of `count` addresses, from a random start. */
function draw({ server }: Preparation, count: number, format: (index: number) => string, mine: string[] = []): string {
  const start = server.random.below(count);
  for (let i = 0; i < count; i++) {
    const address = format((start + i) % count);
    if (!server.store.holderOf(address) && !mine.includes(address)) return address;
  }
  throw refusal(500, 'InternalError', 'Internal error occurred: failed to allocate an address: range is full');
}

function drawIp(family: string, preparation: Preparation): string {
  const recorded = preparation.identity?.clusterIP;
  if (recorded && recorded !== 'None' && familyOf(recorded) === family && !preparation.server.store.holderOf(recorded))
    return recorded;
  return draw(preparation, IP_COUNT, (index) => {
    const host = index + 256;
    if (family === 'IPv6') return `fd00:10:96::${((host >> 16) + 1).toString(16)}:${(host & 0xffff).toString(16)}`;
    return `10.${96 + (host >> 16)}.${(host >> 8) & 255}.${host & 255}`;
  });
}

/** The real cluster's address ranges are unknown, so any family and any address may be asked for. */
export function allocateIps(service: KubeObject, old: Struct | undefined, preparation: Preparation): void {
  const spec: Struct = service['spec'];
  const asked: string[] = spec['clusterIPs'] ?? [];
  const isHeadless = asked[0] === 'None';
  const isBare = isHeadless && !spec['selector'];
  const isDual = asked.length > 1 || spec['ipFamilies']?.length > 1;
  const policy = (spec['ipFamilyPolicy'] ??=
    old?.['ipFamilyPolicy'] ?? (isBare || isDual ? 'RequireDualStack' : 'SingleStack'));
  const families: string[] = [
    ...(spec['ipFamilies'] ?? (asked[0] && !isHeadless ? asked.map(familyOf) : (old?.['ipFamilies'] ?? ['IPv4']))),
  ];
  if (families.length < 2 && (policy === 'RequireDualStack' || (isBare && policy === 'PreferDualStack'))) {
    families.push(families[0] === 'IPv4' ? 'IPv6' : 'IPv4');
  }
  if (policy === 'SingleStack' && old && old['ipFamilyPolicy'] !== policy) families.length = 1;
  if (!equal(families, spec['ipFamilies'])) spec['ipFamilies'] = families;
  if (isHeadless) return;
  if (!old?.['clusterIPs'] && asked.some((ip) => preparation.server.store.holderOf(ip))) {
    const why = `failed to allocate IP ${asked[0]}: provided IP is already allocated`;
    preparation.problems.invalid('spec.clusterIPs', asked, why);
  }
  if (asked.length === families.length) return;
  spec['clusterIPs'] = families.map((family, index) => asked[index] ?? drawIp(family, preparation));
  spec['clusterIP'] ??= spec['clusterIPs'][0];
}

export function allocateNodePorts(service: KubeObject, preparation: Preparation): void {
  const spec: Struct = service['spec'];
  const { store } = preparation.server;
  const mine = addressesOf(service);
  const allocate = (asked: number | undefined, path: string): number => {
    if (asked) {
      const holder = store.holderOf(String(asked));
      // A clash with a port that was drawn at random here says nothing about the real cluster.
      if (holder && holder !== objectId(service) && !store.notes.get(drawnPort(asked))) {
        preparation.problems.invalid(path, asked, 'provided port is already allocated');
      }
      return asked;
    }
    const port = Number(draw(preparation, NODE_PORT_COUNT, (index) => String(FIRST_NODE_PORT + index), mine));
    mine.push(String(port));
    store.notes.set(drawnPort(port), true);
    return port;
  };
  const byNumber = new Map<number, number>();
  for (const { port, nodePort } of spec['ports'] ?? [])
    if (nodePort && !byNumber.has(port)) byNumber.set(port, nodePort);
  spec['ports'] &&= spec['ports'].map((entry: Struct, index: number) => {
    const { port, nodePort: asked } = entry;
    if (!asked && spec['allocateLoadBalancerNodePorts'] === false) return entry;
    // The protocols of one port number share a node port.
    const nodePort = (!asked && byNumber.get(port)) || allocate(asked, `spec.ports[${index}].nodePort`);
    byNumber.set(port, nodePort);
    return asked ? entry : { ...entry, nodePort };
  });
  if (spec['ports'] === undefined) delete spec['ports'];
  if (needsHealthCheck(spec))
    spec['healthCheckNodePort'] = allocate(spec['healthCheckNodePort'], 'spec.healthCheckNodePort');
}
