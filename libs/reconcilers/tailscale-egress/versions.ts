// Everything in which the versions differ.
import type { Client, KubeObject } from 'relist/sdk';
import { isTargetPort, type Port, type PortRules } from './ports.js';

export interface Behaviour extends PortRules {
  /** Writes the parent's metadata and spec. */
  updateParent(client: Client, service: KubeObject): Promise<unknown>;
}

export const fixed: Behaviour = {
  hasHealthPort: true,
  canKeep: (old: Port) => isTargetPort(old.targetPort),
  nameOf: (wanted) => wanted.name || 'tailscale-unnamed',
  async updateParent(client, service) {
    // The server's answer overwrites the object, status included.
    const { status } = service;
    await client.update(service);
    service.status = status;
  },
};

export const healthPortReuse: Behaviour = {
  ...fixed,
  canKeep: () => true, // The fault: the health port is kept like any other, and with it the target 9002.
};

/** Before tailscale/tailscale#14247. */
export const stalePortNames: Behaviour = {
  ...fixed,
  hasHealthPort: false,
  nameOf: (wanted, kept) => (kept ?? wanted).name, // One fault: a kept port is never renamed.
  updateParent: (client, service) => client.update(service), // The other: this wipes the conditions set in memory.
};
