import { groupKind, type ObjectType } from '#kube';

export const CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
export const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
export const CONTROLLER_REVISION = { apiVersion: 'apps/v1', kind: 'ControllerRevision' };
export const DAEMON_SET = { apiVersion: 'apps/v1', kind: 'DaemonSet' };
export const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };
export const ENDPOINT_SLICE = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' };
export const ENDPOINTS = { apiVersion: 'v1', kind: 'Endpoints' };
export const JOB = { apiVersion: 'batch/v1', kind: 'Job' };
export const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };
export const NODE = { apiVersion: 'v1', kind: 'Node' };
export const POD = { apiVersion: 'v1', kind: 'Pod' };
export const REPLICA_SET = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };
export const SERVICE = { apiVersion: 'v1', kind: 'Service' };
export const SERVICE_ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount' };
export const STATEFUL_SET = { apiVersion: 'apps/v1', kind: 'StatefulSet' };

export const WORKLOADS = [DAEMON_SET, DEPLOYMENT, JOB, REPLICA_SET, STATEFUL_SET];

/** Every kind that stand-ins read or write, as `groupKind` gives it. */
export const STAND_IN_KINDS = [
  ...WORKLOADS,
  ...[
    CLAIM,
    CONFIG_MAP,
    CONTROLLER_REVISION,
    ENDPOINT_SLICE,
    ENDPOINTS,
    NAMESPACE,
    NODE,
    POD,
    SERVICE,
    SERVICE_ACCOUNT,
  ],
].map(groupKind);

/** The version must match too: an object of one that is no longer served has other fields, and no defaults. */
export function isOfType(object: ObjectType, type: ObjectType): boolean {
  return object.kind === type.kind && object.apiVersion === type.apiVersion;
}

export function isWorkload(object: ObjectType): boolean {
  return WORKLOADS.some((type) => isOfType(object, type));
}
