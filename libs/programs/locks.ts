import { groupKind, refOf, type KubeObject } from '#kube';
import type { World } from './world.js';

/** How client-go held an election in a ConfigMap or in Endpoints, before Leases. */
const LEADER_ANNOTATION = 'control-plane.alpha.kubernetes.io/leader';
/** kopf's processes list themselves in its status, and pause while they see another there. */
const PEERING = /^(Cluster)?KopfPeering\./;

export function isLockKind(kind: string): boolean {
  return kind === 'Lease.coordination.k8s.io' || PEERING.test(kind);
}

/** `object` may be any request's body. */
export function isLock(kind: string, object: unknown): boolean {
  const annotations = (object as Partial<KubeObject> | undefined)?.metadata?.annotations;
  return isLockKind(kind) || annotations?.[LEADER_ANNOTATION] !== undefined;
}

/** Spares the next process the wait for its predecessor's lock to expire. */
export async function release(world: World, lock: KubeObject): Promise<void> {
  const ref = refOf(lock);
  await world.remove(ref);
  if (!PEERING.test(groupKind(lock))) return;
  const after = { ...lock, metadata: { name: ref.name, namespace: ref.namespace }, status: undefined };
  await world.land({ sequence: 0, file: '', line: 0, action: 'create', ref, after });
}
