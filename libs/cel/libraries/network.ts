import { isIP } from 'node:net';
import { parsers, refuse, type Library } from '../library.js';
import { internal } from '../names.js';
import { Opaque } from '../values.js';

class Ip extends Opaque {
  constructor(
    readonly bits: 32 | 128,
    readonly value: bigint,
  ) {
    super();
  }

  /** The canonical text. */
  get identity(): string {
    const hex = this.value.toString(16).padStart(this.bits / 4, '0');
    if (this.bits === 32) return [...Buffer.from(hex, 'hex')].join('.');
    return canonicalIpv6(hex.match(/.{4}/g)!.join(':'));
  }
}

class Cidr extends Opaque {
  constructor(
    readonly ip: Ip,
    readonly length: number,
  ) {
    super();
  }

  get identity(): string {
    return `${this.ip.identity}/${this.length}`;
  }

  /** The address without the bits that lie past this prefix. */
  mask({ bits, value }: Ip): Ip {
    const hostBits = BigInt(bits - this.length);
    return new Ip(bits, (value >> hostBits) << hostBits);
  }

  contains(ip: Ip): boolean {
    return ip.bits === this.ip.bits && this.mask(ip).value === this.mask(this.ip).value;
  }
}

const canonicalIpv6 = (text: string): string => new URL(`http://[${text}]`).hostname.slice(1, -1);

/** Kubernetes refuses zones, and IPv4 addresses that are mapped into IPv6. */
function parseIp(text: string): Ip | undefined {
  const family = text.includes('%') ? 0 : isIP(text);
  if (family === 4)
    return new Ip(
      32,
      text.split('.').reduce((value, part) => (value << 8n) + BigInt(part), 0n),
    );
  if (family !== 6) return undefined;
  const [head = [], tail = []] = canonicalIpv6(text)
    .split('::')
    .map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...new Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  const value = groups.reduce((sum, group) => (sum << 16n) + BigInt(`0x${group}`), 0n);
  return value >> 32n === 0xffffn ? undefined : new Ip(128, value);
}

function parseCidr(text: string): Cidr | undefined {
  const [, address = '', length] = /^(.+)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  const ip = parseIp(address);
  return ip && Number(length) <= ip.bits ? new Cidr(ip, Number(length)) : undefined;
}

const ipOf = (text: string): Ip => parseIp(text) ?? refuse(text, 'IP');
const cidrOf = (text: string): Cidr => parseCidr(text) ?? refuse(text, 'CIDR');
const containsCidr = (outer: Cidr, inner: Cidr): boolean => outer.length <= inner.length && outer.contains(inner.ip);

function within(...ranges: string[]): (ip: Ip) => boolean {
  const parsed = ranges.map(cidrOf);
  return (ip) => parsed.some((range) => range.contains(ip));
}

const isUnspecified = ({ value }: Ip): boolean => value === 0n;
const isLoopback = within('127.0.0.0/8', '::1/128');
const isLinkLocalUnicast = within('169.254.0.0/16', 'fe80::/10');
const isMulticastOrBroadcast = within('224.0.0.0/4', 'ff00::/8', '255.255.255.255/32');
const isLinkLocalMulticast4 = within('224.0.0.0/24');

export const network: Library = {
  types: { IP: Ip, CIDR: Cidr },
  functions: {
    ...parsers('ip', 'IP', parseIp),
    [`${internal('ip.isCanonical')}(string): bool`]: (text: string) => ipOf(text).identity === text,
    'string(IP): string': (ip: Ip) => ip.identity,
    'IP.family(): int': ({ bits }: Ip) => (bits === 32 ? 4n : 6n),
    'IP.isUnspecified(): bool': isUnspecified,
    'IP.isLoopback(): bool': isLoopback,
    'IP.isLinkLocalUnicast(): bool': isLinkLocalUnicast,
    'IP.isLinkLocalMulticast(): bool': (ip: Ip) =>
      isLinkLocalMulticast4(ip) || ((ip.value >> 112n) & 0xff0fn) === 0xff02n,
    'IP.isGlobalUnicast(): bool': (ip: Ip) =>
      ![isUnspecified, isLoopback, isLinkLocalUnicast, isMulticastOrBroadcast].some((test) => test(ip)),

    ...parsers('cidr', 'CIDR', parseCidr),
    'string(CIDR): string': (cidr: Cidr) => cidr.identity,
    'CIDR.containsIP(IP): bool': (cidr: Cidr, ip: Ip) => cidr.contains(ip),
    'CIDR.containsIP(string): bool': (cidr: Cidr, text: string) => cidr.contains(ipOf(text)),
    'CIDR.containsCIDR(CIDR): bool': containsCidr,
    'CIDR.containsCIDR(string): bool': (cidr: Cidr, text: string) => containsCidr(cidr, cidrOf(text)),
    'CIDR.ip(): IP': (cidr: Cidr) => cidr.ip,
    'CIDR.masked(): CIDR': (cidr: Cidr) => new Cidr(cidr.mask(cidr.ip), cidr.length),
    'CIDR.prefixLength(): int': (cidr: Cidr) => BigInt(cidr.length),
  },
};
