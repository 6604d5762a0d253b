import type { Context } from 'relist/sdk';

export interface Port {
  name?: string;
  protocol: string;
  port: number;
  targetPort: number;
}

export interface PortRules {
  hasHealthPort: boolean;
  /** Whether a port of the child may go on serving the user's port of the same number and protocol. */
  canKeep(old: Port): boolean;
  nameOf(wanted: Port, kept: Port | undefined): string | undefined;
}

const FIRST_TARGET_PORT = 10_000;
const TARGET_PORTS = 1000;
const HEALTH_PORT = 9002;

export function isTargetPort(port: number): boolean {
  return port >= FIRST_TARGET_PORT && port < FIRST_TARGET_PORT + TARGET_PORTS;
}

/** The child's port for each of the user's. New target ports are added to `used`. */
export function forwardedPorts(
  wanted: Port[],
  existing: Port[],
  used: Set<number>,
  rules: PortRules,
  random: Context['random'],
): Port[] {
  return wanted.map((user) => {
    const { port, protocol } = user;
    const kept = existing.find((old) => old.port === port && old.protocol === protocol && rules.canKeep(old));
    return { name: rules.nameOf(user, kept), protocol, port, targetPort: kept?.targetPort ?? allocate(used, random) };
  });
}

function allocate(used: Set<number>, random: Context['random']): number {
  const start = random.int(0, TARGET_PORTS - 1);
  for (let step = 0; step < TARGET_PORTS; step++) {
    const port = FIRST_TARGET_PORT + ((start + step) % TARGET_PORTS);
    if (used.has(port)) continue;
    used.add(port);
    return port;
  }
  throw new Error(`the ProxyGroup uses all ${TARGET_PORTS} target ports`);
}

export function healthPort(others: Port[]): Port {
  let port = HEALTH_PORT;
  while (others.some((other) => other.port === port)) port++;
  return { name: 'tailscale-health-check', protocol: 'TCP', port, targetPort: HEALTH_PORT };
}
