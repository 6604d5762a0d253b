import { isIPv4, isIPv6 } from 'node:net';
import { dnsSubdomain, portName, type NameRule } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';

export const PROTOCOLS = ['SCTP', 'TCP', 'UDP'];

/** Like the server, this lets an IPv4 address have leading zeros. */
export function isIp(text: string): boolean {
  return isIPv4(text) || isIPv4(text.replace(/\b0+(?=\d)/g, '')) || (text.includes(':') && isIPv6(text));
}

export const ipAddress: NameRule = (text) =>
  isIp(text) ? [] : ['must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)'];

/** An address that traffic can be sent to. */
export const routableIp: NameRule = (text) => {
  if (!isIp(text)) return ipAddress(text);
  if (text === '0.0.0.0' || text === '::') return [`may not be unspecified (${text})`];
  if (text.startsWith('127.') || text === '::1') return ['may not be in the loopback range (127.0.0.0/8, ::1/128)'];
  return /^(169\.254\.|fe80:)/i.test(text) ? ['may not be in the link-local range (169.254.0.0/16, fe80::/10)'] : [];
};

export function validatePort(port: number | string | undefined, path: string, problems: Problems): void {
  if (typeof port === 'string') problems.name(path, port, portName);
  else problems.range(path, port, 1, 65_535);
}

/** The addresses in the status of a Service or an Ingress. */
export function validateLoadBalancer(status: Struct, problems: Problems): void {
  status['loadBalancer']?.ingress?.forEach(({ ip, hostname }: Struct, index: number) => {
    const path = `status.loadBalancer.ingress[${index}]`;
    problems.name(`${path}.ip`, ip, ipAddress);
    problems.name(`${path}.hostname`, hostname, dnsSubdomain);
    if (hostname && isIp(hostname))
      problems.invalid(`${path}.hostname`, hostname, 'must be a DNS name, not an IP address');
  });
}
