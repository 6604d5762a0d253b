// What a controller writes all the time, and is no part of the state that it keeps.
import type { KubeObject } from '#kube';

/** How client-go held an election in a ConfigMap or in Endpoints, before Leases. */
const LEADER_ANNOTATION = 'control-plane.alpha.kubernetes.io/leader';

/** kopf's processes list themselves in its status, and pause while they see another there. */
export function isPeering(kind: string): boolean {
  return /^(Cluster)?KopfPeering\./.test(kind);
}

/** `object` may be any request's body. */
export function isLock(kind: string, object?: unknown): boolean {
  const annotations = (object as Partial<KubeObject> | undefined)?.metadata?.annotations;
  return kind === 'Lease.coordination.k8s.io' || isPeering(kind) || annotations?.[LEADER_ANNOTATION] !== undefined;
}

export function isEventKind(kind: string): boolean {
  return kind === 'Event' || kind === 'Event.events.k8s.io';
}
