import type { Draft, Struct } from '#cluster';
import { matchesLabels, type KubeObject, type ObjectKey } from '#kube';
import { ENDPOINT_SLICE, ENDPOINTS, NODE, POD, SERVICE } from '../kinds.js';
import { generatedName } from '../names.js';
import { controllerReference, isTerminating } from '../objects.js';
import { SERVICE_NAME_LABEL, SLICE_MANAGER, SLICE_MANAGER_LABEL } from '../recorded-writes.js';
import type { Stage } from '../stage.js';
import { isFinished, isReady } from './pods.js';

const ENDPOINTS_MANAGER_LABEL = 'endpoints.kubernetes.io/managed-by';
const ENDPOINTS_MANAGER = 'endpoint-controller';
const MAX_SLICE_ENDPOINTS = 100;

/** Pods on which the Service's ports lead to the same numbers. */
interface Group {
  ports: Struct[];
  pods: KubeObject[];
}

export function playEndpointsOfPods(stage: Stage, namespace?: string, labels?: Record<string, string>): void {
  for (const service of stage.cluster.list(SERVICE, { namespace })) {
    const { selector } = service.spec;
    if (selector && matchesLabels(selector, labels) && !isTerminating(service)) playEndpoints(stage, service);
  }
}

export function playEndpoints(stage: Stage, service: KubeObject): void {
  if (!service.spec.selector || service.spec.type === 'ExternalName' || !stage.takeChildren(service)) return;
  const groups = groupsOf(stage, service);
  keep(stage, endpointsOf(service, groups));

  const slices = slicesOf(stage, service, groups);
  for (const slice of slices) keep(stage, slice);
  const { namespace, name } = service.metadata;
  const labels = { [SERVICE_NAME_LABEL]: name, [SLICE_MANAGER_LABEL]: SLICE_MANAGER };
  for (const stored of stage.cluster.list(ENDPOINT_SLICE, { namespace, labels })) {
    if (!slices.some(({ metadata }) => metadata.name === stored.metadata.name)) stage.delete(stored);
  }
}

/** EndpointSlices go with their owner, but Endpoints have none. */
export function deleteEndpoints(stage: Stage, service: ObjectKey): void {
  const endpoints = stage.cluster.get(ENDPOINTS, service);
  if (endpoints && !stage.cluster.get(SERVICE, service)) stage.delete(endpoints);
}

function keep(stage: Stage, wanted: Draft & { metadata: ObjectKey }): void {
  const stored = stage.cluster.get(wanted, wanted.metadata);
  if (stored) stage.update(stored, { ...wanted, metadata: { ...stored.metadata, ...wanted.metadata } });
  else stage.create(wanted);
}

function portOn(pod: KubeObject, { name, protocol, appProtocol, targetPort }: Struct): Struct[] {
  if (typeof targetPort !== 'string') return [{ name, protocol, appProtocol, port: targetPort }];
  const containers: Struct[] = [...(pod.spec.containers ?? []), ...(pod.spec.initContainers ?? [])];
  const named = containers
    .flatMap(({ ports }) => ports ?? [])
    .find((port) => port.name === targetPort && port.protocol === protocol);
  return named ? [{ name, protocol, appProtocol, port: named.containerPort }] : [];
}

function groupsOf(stage: Stage, { metadata, spec }: KubeObject): Group[] {
  const groups = new Map<string, Group>();
  for (const pod of stage.cluster.list(POD, { namespace: metadata.namespace, labels: spec.selector })) {
    if (!pod.status.podIP || isFinished(pod)) continue;
    const ports = (spec.ports ?? []).flatMap((port: Struct) => portOn(pod, port));
    const key = JSON.stringify(ports);
    const group: Group = groups.get(key) ?? { ports, pods: [] };
    group.pods.push(pod);
    groups.set(key, group);
  }
  return [...groups.values()];
}

function labelsOf({ metadata, spec }: KubeObject): Record<string, string> {
  return { ...metadata.labels, ...(spec.clusterIP === 'None' && { 'service.kubernetes.io/headless': '' }) };
}

/** What Endpoints and EndpointSlices both say of a Pod. */
function targetOf(service: KubeObject, { metadata, spec }: KubeObject): Struct {
  return {
    hostname: spec.subdomain === service.metadata.name ? spec.hostname : undefined,
    nodeName: spec.nodeName,
    targetRef: { kind: POD.kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
  };
}

function isPublished(service: KubeObject, pod: KubeObject): boolean {
  return service.spec.publishNotReadyAddresses || (isReady(pod) && !isTerminating(pod));
}

function endpointsOf(service: KubeObject, groups: Group[]): Draft & { metadata: ObjectKey } {
  const { namespace, name } = service.metadata;
  const addressOf = (pod: KubeObject): Struct => ({ ip: pod.status.podIP, ...targetOf(service, pod) });
  const subsets = groups
    .filter(({ ports }) => ports.length > 0 || !service.spec.ports)
    .map(({ ports, pods }) => ({
      addresses: pods.filter((pod) => isPublished(service, pod)).map(addressOf),
      notReadyAddresses: pods.filter((pod) => !isPublished(service, pod) && !isTerminating(pod)).map(addressOf),
      ports,
    }))
    .filter(({ addresses, notReadyAddresses }) => addresses.length + notReadyAddresses.length > 0);
  const labels = { ...labelsOf(service), [ENDPOINTS_MANAGER_LABEL]: ENDPOINTS_MANAGER };
  return { ...ENDPOINTS, metadata: { namespace, name, labels }, subsets };
}

function slicesOf(stage: Stage, service: KubeObject, groups: Group[]): (Draft & { metadata: ObjectKey })[] {
  const { namespace, name } = service.metadata;
  const endpointOf = (pod: KubeObject): Struct => ({
    addresses: [pod.status.podIP],
    conditions: { ready: isPublished(service, pod), serving: isReady(pod), terminating: isTerminating(pod) },
    zone: stage.cluster.get(NODE, { name: pod.spec.nodeName ?? '' })?.metadata.labels?.['topology.kubernetes.io/zone'],
    ...targetOf(service, pod),
  });
  const contents: Struct[] = [];
  for (const { ports, pods } of groups) {
    for (let from = 0; from < pods.length; from += MAX_SLICE_ENDPOINTS) {
      contents.push({ ports, endpoints: pods.slice(from, from + MAX_SLICE_ENDPOINTS).map(endpointOf) });
    }
  }
  // A Service without Pods has one empty slice.
  if (contents.length === 0) contents.push({ ports: undefined, endpoints: undefined });

  const generateName = `${name}-`;
  const labels = { ...labelsOf(service), [SERVICE_NAME_LABEL]: name, [SLICE_MANAGER_LABEL]: SLICE_MANAGER };
  const ownerReferences = [controllerReference(service)];
  return contents.map((content, place) => ({
    ...ENDPOINT_SLICE,
    metadata: { namespace, name: generatedName(generateName, place), generateName, labels, ownerReferences },
    addressType: 'IPv4',
    ...content,
  }));
}
