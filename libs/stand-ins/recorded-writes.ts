import { controllerOf, equal, objectId, refId, type KubeObject, type ObjectRef } from '#kube';
import {
  CLAIM,
  DEPLOYMENT,
  ENDPOINT_SLICE,
  ENDPOINTS,
  isOfType,
  isWorkload,
  JOB,
  POD,
  REPLICA_SET,
  SERVICE,
} from './kinds.js';

/**
 * What a log may have to say about an object: `object` is its creation, `status` an answer to its spec, and `children`
 * any write to a workload's ReplicaSets or Pods, or to a Service's Endpoints or EndpointSlices.
 */
export type RecordedPart = 'object' | 'status' | 'children';

export interface Write {
  before?: KubeObject;
  after?: KubeObject;
  /** Made by garbage collection. */
  collected?: true;
}

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';
export const SLICE_MANAGER_LABEL = 'endpointslice.kubernetes.io/managed-by';
export const SLICE_MANAGER = 'endpointslice-controller.k8s.io';
export const TEMPLATE_HASH_LABEL = 'pod-template-hash';

/** The objects whose controllers make this one, nearest first. They need not exist. */
export function ancestorsOf(object: KubeObject): ObjectRef[] {
  const { namespace, name, labels = {} } = object.metadata;
  if (isOfType(object, ENDPOINTS)) return [{ ...SERVICE, namespace, name }];
  if (isOfType(object, ENDPOINT_SLICE)) {
    const service = labels[SERVICE_NAME_LABEL];
    return service && labels[SLICE_MANAGER_LABEL] === SLICE_MANAGER ? [{ ...SERVICE, namespace, name: service }] : [];
  }
  const owner = isOfType(object, POD) || isOfType(object, REPLICA_SET) ? controllerOf(object) : undefined;
  if (!owner || !isWorkload(owner)) return [];
  const parent = { apiVersion: owner.apiVersion, kind: owner.kind, namespace, name: owner.name };
  // A log may have a Deployment's Pods without the ReplicaSet between them, whose name tells the Deployment's.
  const suffix = `-${labels[TEMPLATE_HASH_LABEL]}`;
  if (!isOfType(owner, REPLICA_SET) || !owner.name.endsWith(suffix)) return [parent];
  return [parent, { ...DEPLOYMENT, namespace, name: owner.name.slice(0, -suffix.length) }];
}

/** Whether the status is a controller's answer to the present spec, be it good news or bad. */
export function isAnswered(object: KubeObject): boolean {
  const { metadata, status } = object;
  if (isOfType(object, JOB)) return Boolean(status?.startTime ?? status?.conditions);
  if (isOfType(object, CLAIM)) return status?.phase === 'Bound' || status?.phase === 'Lost';
  if (!isWorkload(object)) return false;
  // A status that was written by hand often has the counts alone.
  if (status?.observedGeneration === undefined) return Boolean(status?.readyReplicas ?? status?.numberReady);
  return status.observedGeneration >= (metadata.generation ?? 0);
}

function partsOf({ before, after }: Write): [id: string, part: RecordedPart][] {
  const object = after ?? before;
  if (!object) return [];
  const id = objectId(object);
  const parts = ancestorsOf(object).map((ancestor): [string, RecordedPart] => [refId(ancestor), 'children']);
  if (!before) parts.push([id, 'object']);
  if (after && (before ? !equal(before.status, after.status) : isAnswered(after))) parts.push([id, 'status']);
  return parts;
}

/**
 * Indexes the writes that a replay will apply. The function that it returns gives the place of the last one that
 * concerns a part, or -1. So `isRecorded` is whether that place is yet to be reached.
 */
export function lastRecordedWrites(writes: readonly Write[]): (id: string, part: RecordedPart) => number {
  const places = new Map<string, number>();
  for (const [place, write] of writes.entries()) {
    for (const [id, part] of partsOf(write)) places.set(`${part} ${id}`, place);
  }
  return (id, part) => places.get(`${part} ${id}`) ?? -1;
}
