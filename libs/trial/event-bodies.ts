import type { HistoryEvent } from '#events';
import { refOf, type KubeObject } from '#kube';

/**
 * Gives a hand-written object the UID and cluster IP that a server would have, from its place in the log, so that they
 * are the same in every trial. Drops what a replay of the event never looks at.
 */
export function completed(event: HistoryEvent): HistoryEvent {
  if (event.action === 'update' || event.action === 'delete' || !event.after) return withoutManagedFields(event);
  const { sequence } = event;
  let { after } = event;
  if (!after.metadata.uid) {
    after = {
      ...after,
      metadata: { ...after.metadata, uid: `00000000-0000-4000-8000-${sequence.toString(16).padStart(12, '0')}` },
    };
  }
  if (
    after.apiVersion === 'v1' &&
    after.kind === 'Service' &&
    !after['spec']?.clusterIP &&
    after['spec']?.type !== 'ExternalName'
  ) {
    const clusterIP = `10.${100 + ((sequence >> 16) & 127)}.${(sequence >> 8) & 255}.${sequence & 255}`;
    after = { ...after, spec: { ...after['spec'], clusterIP } };
  }
  return { ...event, after };
}

/** An event that no log holds, which puts the object into the cluster at the start. */
export function existing(after: KubeObject): HistoryEvent {
  return { sequence: 0, file: '', line: 0, action: 'exists', ref: refOf(after), after };
}

/** An edit that no log holds. */
export function edit(before: KubeObject, after: KubeObject): HistoryEvent {
  return { sequence: 0, file: '', line: 0, action: 'update', ref: refOf(after), before, after };
}

export function withoutManagedFields(event: HistoryEvent): HistoryEvent {
  const strip = (object: KubeObject | undefined): KubeObject | undefined =>
    object?.metadata.managedFields ? { ...object, metadata: { ...object.metadata, managedFields: undefined } } : object;
  return { ...event, before: strip(event.before), after: strip(event.after) };
}

/** The object less what the server keeps for itself. */
export function asWritten(object: KubeObject): KubeObject {
  const metadata = { ...object.metadata };
  metadata.uid = metadata.resourceVersion = metadata.creationTimestamp = metadata.deletionTimestamp = undefined;
  metadata.generation = metadata.deletionGracePeriodSeconds = metadata.managedFields = undefined;
  return { ...object, metadata };
}

export function withoutClusterIp(object: KubeObject): KubeObject {
  if (object.kind !== 'Service' || !object['spec'] || object['spec'].clusterIP === 'None') return object;
  return { ...object, spec: { ...object['spec'], clusterIP: undefined, clusterIPs: undefined } };
}
