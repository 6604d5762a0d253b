import { dns1035Label, equal, type KubeObject } from '#kube';
import type { Struct } from '../types.js';
import type { Defaults, KindRules, Preparation } from './rules.js';
import { allocateIps, allocateNodePorts, needsHealthCheck, needsNodePorts } from './service-addresses.js';
import { isExternal, validateService, validateServiceStatus } from './service-validation.js';

export const serviceDefaults: Defaults = {
  'core.v1.ServicePort'(port) {
    port['targetPort'] ||= port['port'];
  },
  'core.v1.ServiceSpec'(spec) {
    spec['type'] ??= 'ClusterIP';
    spec['sessionAffinity'] ??= 'None';
    if (spec['sessionAffinity'] === 'None' && spec['sessionAffinityConfig']) delete spec['sessionAffinityConfig'];
    if (
      spec['sessionAffinity'] === 'ClientIP' &&
      spec['sessionAffinityConfig']?.clientIP?.timeoutSeconds === undefined
    ) {
      spec['sessionAffinityConfig'] = { clientIP: { timeoutSeconds: 10_800 } };
    }
    if (isExternal(spec)) spec['externalTrafficPolicy'] ??= 'Cluster';
    if (spec['type'] !== 'ExternalName') spec['internalTrafficPolicy'] ??= 'Cluster';

    if (spec['type'] === 'LoadBalancer') spec['allocateLoadBalancerNodePorts'] ??= true;
  },
  'core.v1.LoadBalancerIngress'(ingress) {
    if (ingress['ip']) ingress['ipMode'] ??= 'VIP';
  },
};

const needsClusterIp = (spec: Struct): boolean => spec['type'] !== 'ExternalName';
const isLoadBalancer = (spec: Struct): boolean => spec['type'] === 'LoadBalancer';

/** Fields that only some types of Service may have. One that an update leaves as it was goes when its type does. */
const DEPENDENT_FIELDS: [needs: (spec: Struct) => boolean, fields: string[]][] = [
  [needsClusterIp, ['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy']],
  [needsHealthCheck, ['healthCheckNodePort']],
  [isLoadBalancer, ['allocateLoadBalancerNodePorts', 'loadBalancerClass']],
  [isExternal, ['externalTrafficPolicy']],
];

/** An update need not repeat what the server allocated. */
function keepAllocations(spec: Struct, old: Struct): void {
  if (needsClusterIp(spec) && old['clusterIP']) {
    spec['clusterIP'] ??= old['clusterIP'];
    spec['clusterIPs'] ??= old['clusterIPs'];
    if (spec['clusterIP'] !== old['clusterIP'] && equal(spec['clusterIPs'], old['clusterIPs']))
      spec['clusterIPs'] = [spec['clusterIP']];
  }
  if (needsHealthCheck(spec) && old['healthCheckNodePort']) spec['healthCheckNodePort'] ??= old['healthCheckNodePort'];
  if (!needsNodePorts(old) || !spec['ports']) return;
  const ports: Struct[] = spec['ports'];
  const oldPorts: Struct[] = old['ports'] ?? [];
  if (needsNodePorts(spec)) {
    spec['ports'] = ports.map((port) => {
      const nodePort = oldPorts.findLast(({ name }) => name === port['name'])?.['nodePort'];
      return port['nodePort'] || !nodePort || ports.some((other) => other['nodePort'] === nodePort)
        ? port
        : { ...port, nodePort };
    });
  } else if (ports.every(({ nodePort }) => !nodePort || oldPorts.some((other) => other['nodePort'] === nodePort))) {
    spec['ports'] = ports.map((port) => Object.fromEntries(Object.entries(port).filter(([key]) => key !== 'nodePort')));
  }
}

function prepare(service: KubeObject, before: KubeObject | undefined, preparation: Preparation): void {
  const old: Struct | undefined = before?.['spec'];
  if (service['spec'] === old) return;
  // Not a spread: V8 is slow to add fields to the result of one.
  const spec: Struct = (service['spec'] = Object.assign({}, service['spec']));
  // kube-apiserver judges by `clusterIPs`, which it does not fill in when an update sends a new `clusterIP` alone.
  const overlooksIp = old?.['clusterIP'] && old['clusterIP'] !== spec['clusterIP'] && !spec['clusterIPs'];
  if (old) {
    keepAllocations(spec, old);
    for (const [needs, fields] of DEPENDENT_FIELDS) {
      if (needs(old) && !needs(spec))
        for (const field of fields) if (equal(spec[field], old[field])) delete spec[field];
    }
    if (isLoadBalancer(old) && !isLoadBalancer(spec)) service['status'] = { ...service['status'], loadBalancer: {} };
  }
  if (spec['clusterIP']) spec['clusterIPs'] ??= [spec['clusterIP']];
  else if (preparation.isRecorded && spec['clusterIPs']) spec['clusterIP'] = spec['clusterIPs'][0];
  if (needsClusterIp(spec)) allocateIps(service, old, preparation);
  else {
    if (spec['internalTrafficPolicy']) delete spec['internalTrafficPolicy'];
    if (spec['clusterIPs'] && !overlooksIp)
      preparation.problems.forbidden('spec.clusterIPs', 'may not be set for ExternalName services');
  }
  if (needsNodePorts(spec)) allocateNodePorts(service, preparation);
}

export const service: KindRules = {
  name: dns1035Label,
  createsOnUpdate: true,
  needsQualifiedFinalizers: true,
  prepare,
  validate: validateService,
  validateStatus: validateServiceStatus,
};
