import { badRequest, fieldRequirements, groupKind, type FieldSelector, type KindInfo } from '#kube';
import type { CustomKindInfo } from './custom/custom-kinds.js';

const REFERENCE = ['kind', 'namespace', 'name', 'uid', 'apiVersion', 'resourceVersion', 'fieldPath'];

const SELECTABLE: Record<string, string[]> = {
  Event: [...REFERENCE.map((key) => `involvedObject.${key}`), 'reason', 'reportingComponent', 'source', 'type'],
  Namespace: ['status.phase'],
  Node: ['spec.unschedulable'],
  Pod: [
    ...['nodeName', 'restartPolicy', 'schedulerName', 'serviceAccountName', 'hostNetwork'].map((key) => `spec.${key}`),
    ...['phase', 'podIP', 'nominatedNodeName'].map((key) => `status.${key}`),
  ],
  ReplicationController: ['status.replicas'],
  Secret: ['type'],
  Service: ['spec.clusterIP', 'spec.type'],
  'CertificateSigningRequest.certificates.k8s.io': ['spec.signerName'],
  'Event.events.k8s.io': [...REFERENCE.map((key) => `regarding.${key}`), 'reason', 'reportingController', 'type'],
  'Job.batch': ['status.successful'],
  'ReplicaSet.apps': ['status.replicas'],
  'ResourceSlice.resource.k8s.io': ['spec.nodeName', 'spec.driver'],
};

/** Throws the server's 400 for a field that it cannot select by. `Cluster.list` itself takes any, as a cache can. */
export function checkFieldSelector(info: KindInfo, selector: FieldSelector | undefined): void {
  const own = (info as Partial<CustomKindInfo>).selectableFields ?? SELECTABLE[groupKind(info)];
  for (const { field } of fieldRequirements(selector)) {
    if (field === 'metadata.name' || field === 'metadata.namespace') continue;
    // The CRD of a kind without a schema is unknown, and may have made any field selectable.
    if (own ? !own.includes(field) : info.schema) throw badRequest(`field label not supported: ${field}`);
  }
}
