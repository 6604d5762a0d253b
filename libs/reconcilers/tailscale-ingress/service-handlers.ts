// Which Ingresses to reconcile when a Service that is not a child changes: four answers, of which the last is right.
import { keyOf, type Context, type KubeObject, type ObjectKey } from 'relist/sdk';
import { hasTailscaleClass, INGRESS, isServedBy } from './ingress.js';

/** Before tailscale/tailscale#11255. */
export function noBackendWatch(): ObjectKey[] {
  return []; // The fault: a backend wakes nothing.
}

/** tailscale/tailscale#17834. */
export async function earlyReturn(service: KubeObject, { client }: Context): Promise<ObjectKey[]> {
  const keys: ObjectKey[] = [];
  for (const ingress of await client.list(INGRESS, { namespace: service.metadata.namespace })) {
    if (!hasTailscaleClass(ingress)) return []; // The fault: one foreign Ingress discards every match.
    if (isServedBy(ingress, service)) keys.push(keyOf(ingress));
  }
  return keys;
}

export async function earlyBreak(service: KubeObject, { client }: Context): Promise<ObjectKey[]> {
  const keys: ObjectKey[] = [];
  for (const ingress of await client.list(INGRESS, { namespace: service.metadata.namespace })) {
    if (!hasTailscaleClass(ingress)) break; // The fault: one foreign Ingress hides those listed after it.
    if (isServedBy(ingress, service)) keys.push(keyOf(ingress));
  }
  return keys;
}

export async function fixed(service: KubeObject, { client }: Context): Promise<ObjectKey[]> {
  const keys: ObjectKey[] = [];
  for (const ingress of await client.list(INGRESS, { namespace: service.metadata.namespace })) {
    if (!hasTailscaleClass(ingress)) continue;
    if (isServedBy(ingress, service)) keys.push(keyOf(ingress));
  }
  return keys;
}
