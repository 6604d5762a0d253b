import type { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import { ApiError, applyChange, type KubeObject } from '#kube';
import { asWritten, withoutClusterIp } from './event-bodies.js';
import { isControlPlane } from './queries.js';

/** Whether the event's target is absent, or the name that it needs is still held. */
export function isBlocked(cluster: Cluster, { action, ref }: HistoryEvent): boolean {
  const present = cluster.get(ref, ref) !== undefined;
  return action === 'create' || action === 'exists' ? present : !present;
}

/** Makes the recorded change, whatever stands in its way. Returns the reason if there is nothing to make it to. */
export function applyEvent(cluster: Cluster, event: HistoryEvent): string | undefined {
  const current = cluster.get(event.ref, event.ref);
  if (event.action === 'exists' && current) return 'already-there';
  if (event.action === 'exists' || event.action === 'create') create(cluster, event, current);
  else if (!current || isForPredecessor(event, current)) return 'absent-target';
  else if (event.action === 'update') update(cluster, event, current);
  else requestDeletion(cluster, event, current);
  return undefined;
}

/** The garbage collector was clearing up after an earlier object of this name. */
function isForPredecessor({ action, actor, before, after }: HistoryEvent, current: KubeObject): boolean {
  const recordedUid = (before ?? after)?.metadata.uid;
  return action === 'delete' && isControlPlane(actor) && !!recordedUid && recordedUid !== current.metadata.uid;
}

/** Shifts every later resourceVersion, so that one which the reconciler copies into a field shows as random. */
export function skipVersions(cluster: Cluster, times: number): void {
  const filler = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'default', name: 'relist-filler' } };
  for (let count = 0; count < times; count++) {
    cluster.put(filler);
    cluster.remove(filler, filler.metadata);
  }
}

/** What was there already may well be the reconciler's own work, and must not be held against its applies. */
function managerOf({ manager, actor, action }: HistoryEvent): string | undefined {
  return manager ?? (action === 'exists' ? undefined : (actor ?? 'kubectl'));
}

function create(cluster: Cluster, event: HistoryEvent, holder: KubeObject | undefined): void {
  const after = event.after!;
  const isAnother = after.metadata.resourceVersion !== undefined && after.metadata.uid !== holder?.metadata.uid;
  if (holder && !holder.metadata.deletionTimestamp && !isAnother) {
    // A manifest that names what the reconciler has made is applied to it.
    const merged = applyChange(holder, {}, withoutClusterIp(asWritten(after)), cluster.kindOf(after)?.schema);
    cluster.put(merged, { manager: managerOf(event) });
    return;
  }
  if (holder) cluster.remove(event.ref, event.ref);
  cluster.put(after, { manager: managerOf(event) });
}

function update(cluster: Cluster, event: HistoryEvent, current: KubeObject): void {
  const { ref, before, after, gone } = event;
  const changed =
    after && applyChange(current, before ? asWritten(before) : {}, asWritten(after), cluster.kindOf(ref)?.schema);
  if (changed && changed !== current) {
    const { uid, creationTimestamp, deletionTimestamp } = current.metadata;
    const subresource = event.subresource === 'status' ? 'status' : undefined;
    cluster.put(
      { ...changed, metadata: { ...changed.metadata, uid, creationTimestamp, deletionTimestamp } },
      { manager: managerOf(event), subresource },
    );
  }
  const left = gone && cluster.get(ref, ref);
  if (left) requestDeletion(cluster, { ...event, after: undefined }, left);
}

function requestDeletion(cluster: Cluster, { ref, after, gone }: HistoryEvent, current: KubeObject): void {
  const { finalizers = [], deletionGracePeriodSeconds, deletionTimestamp } = after?.metadata ?? {};
  if (!gone && deletionGracePeriodSeconds) {
    cluster.put({ ...current, metadata: { ...current.metadata, deletionTimestamp, deletionGracePeriodSeconds } });
    return;
  }
  const propagationPolicy = finalizers.includes('orphan')
    ? 'Orphan'
    : finalizers.includes('foregroundDeletion')
      ? 'Foreground'
      : 'Background';
  try {
    cluster.delete(ref, ref, { propagationPolicy, gracePeriodSeconds: 0 });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!current.metadata.finalizers?.length) cluster.remove(ref, ref);
  }
}
