import { pathSegment } from '#kube';
import type { Struct } from '../types.js';
import { validateConditions } from './conditions.js';
import type { Defaults, KindRules } from './rules.js';

function webhookDefaults(webhook: Struct): void {
  webhook['failurePolicy'] ??= 'Fail';
  webhook['matchPolicy'] ??= 'Equivalent';
  webhook['namespaceSelector'] ??= {};
  webhook['objectSelector'] ??= {};
  webhook['timeoutSeconds'] ??= 10;
  if (webhook['rules']) webhook['rules'] = webhook['rules'].map((rule: object) => ({ scope: '*', ...rule }));
}

function tcp(port: Struct): void {
  port['protocol'] ??= 'TCP';
}

export const otherDefaults: Defaults = {
  'core.v1.EndpointPort': tcp,
  'networking.v1.NetworkPolicyPort': tcp,
  'networking.v1.NetworkPolicySpec'(spec) {
    spec['policyTypes'] ??= spec['egress'] ? ['Ingress', 'Egress'] : ['Ingress'];
  },
  'networking.v1.IngressClassParametersReference'(parameters) {
    parameters['scope'] ??= 'Cluster';
  },
  'autoscaling.v2.HorizontalPodAutoscalerSpec'(spec) {
    spec['minReplicas'] ??= 1;
    spec['metrics'] ??= [
      { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 80 } } },
    ];
  },
  'storage.v1.StorageClass'(storageClass) {
    storageClass['reclaimPolicy'] ??= 'Delete';
    storageClass['volumeBindingMode'] ??= 'Immediate';
  },
  'scheduling.v1.PriorityClass'(priorityClass) {
    priorityClass['preemptionPolicy'] ??= 'PreemptLowerPriority';
  },
  'admissionregistration.v1.ValidatingWebhook': webhookDefaults,
  'admissionregistration.v1.MutatingWebhook'(webhook) {
    webhookDefaults(webhook);
    webhook['reinvocationPolicy'] ??= 'Never';
  },
  'admissionregistration.v1.ServiceReference'(service) {
    service['port'] ??= 443;
  },
};

const counted: KindRules = { generation: 'content' };
const versioned: KindRules = { needsResourceVersion: true };
const anyName: KindRules = { name: pathSegment };

/** The kinds that differ from plain storage by a flag or two. */
export const otherKinds: Record<string, KindRules> = {
  Endpoints: { createsOnUpdate: true },
  Event: { ...anyName, createsOnUpdate: true },
  LimitRange: { createsOnUpdate: true },
  Node: { createsWithStatus: true },
  PersistentVolume: anyName,
  PodTemplate: counted,
  ReplicationController: { ...counted, orphansByDefault: true },
  ServiceAccount: { needsQualifiedFinalizers: true },
  'APIService.apiregistration.k8s.io': anyName,
  'CertificateSigningRequest.certificates.k8s.io': anyName,
  'CSIDriver.storage.k8s.io': { ...anyName, ...versioned },
  'CSINode.storage.k8s.io': versioned,
  'CSIStorageCapacity.storage.k8s.io': versioned,
  'DeviceClass.resource.k8s.io': counted,
  'Event.events.k8s.io': { createsOnUpdate: true },
  'FlowSchema.flowcontrol.apiserver.k8s.io': counted,
  'IngressClass.networking.k8s.io': counted,
  'IPAddress.networking.k8s.io': anyName,
  'Lease.coordination.k8s.io': { ...versioned, createsOnUpdate: true },
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': { ...counted, ...versioned },
  'NetworkPolicy.networking.k8s.io': counted,
  'PodDisruptionBudget.policy': { ...counted, ...versioned, ...anyName, validateStatus: validateConditions },
  'PriorityClass.scheduling.k8s.io': { generation: () => false },
  'PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io': counted,
  'ResourceSlice.resource.k8s.io': counted,
  'RuntimeClass.node.k8s.io': { ...versioned, createsOnUpdate: true },
  'ValidatingAdmissionPolicy.admissionregistration.k8s.io': { ...counted, ...versioned },
  'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io': { ...counted, ...versioned },
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': { ...counted, ...versioned },
  'VolumeAttachment.storage.k8s.io': versioned,
};
