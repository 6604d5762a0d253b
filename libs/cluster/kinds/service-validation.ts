import { dnsLabel, dnsSubdomain, qualifiedName } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';
import { validateLabels } from './metadata.js';
import { ipAddress, PROTOCOLS, routableIp, validateLoadBalancer, validatePort } from './network.js';
import type { Validator } from './rules.js';
import { needsHealthCheck, needsNodePorts } from './service-addresses.js';

const POLICIES = ['Cluster', 'Local'];
const LOAD_BALANCER_FIELDS = Object.entries({
  allocateLoadBalancerNodePorts: 'spec.allocateLoadBalancerNodePorts',
  loadBalancerClass: 'spec.loadBalancerClass',
  loadBalancerSourceRanges: 'spec.LoadBalancerSourceRanges',
});

export function isExternal(spec: Struct): boolean {
  return needsNodePorts(spec) || (spec['type'] === 'ClusterIP' && spec['externalIPs'] !== undefined);
}

function validatePorts({ ports = [], type }: Struct, problems: Problems): void {
  (ports as Struct[]).forEach(({ name, port, protocol, targetPort, nodePort, appProtocol }, index) => {
    const path = `spec.ports[${index}]`;
    const repeats = (test: (other: Struct) => boolean): boolean => ports.findIndex(test) < index;
    if (name === undefined && ports.length > 1) problems.required(`${path}.name`);
    problems.name(`${path}.name`, name, dnsLabel);
    if (name && repeats((other) => other['name'] === name)) problems.duplicate(`${path}.name`, name);
    validatePort(port, `${path}.port`, problems);
    problems.oneOf(`${path}.protocol`, protocol, PROTOCOLS);
    validatePort(targetPort, `${path}.targetPort`, problems);
    problems.name(`${path}.appProtocol`, appProtocol, qualifiedName);
    if (repeats((other) => other['port'] === port && other['protocol'] === protocol))
      problems.duplicate(path, { port, protocol });
    if (!nodePort) return;
    if (type === 'ClusterIP') problems.forbidden(`${path}.nodePort`, "may not be used when `type` is 'ClusterIP'");
    else validatePort(nodePort, `${path}.nodePort`, problems);
    if (repeats((other) => other['nodePort'] === nodePort && other['protocol'] === protocol))
      problems.duplicate(`${path}.nodePort`, nodePort);
  });
}

function validateExternalName(spec: Struct, problems: Problems): void {
  for (const field of ['ipFamilies', 'ipFamilyPolicy']) {
    if (spec[field]) problems.forbidden(`spec.${field}`, 'may not be set for ExternalName services');
  }
  const name = spec['externalName']?.replace(/\.$/, '');
  if (name) problems.name('spec.externalName', name, dnsSubdomain);
  else problems.required('spec.externalName');
}

function validateClusterIps(spec: Struct, old: Struct | undefined, problems: Problems): void {
  const { clusterIP, clusterIPs = [], type } = spec;
  if (clusterIP === 'None' && needsNodePorts(spec)) {
    problems.invalid('spec.clusterIPs[0]', clusterIP, `may not be set to 'None' for ${type} services`);
  }
  if (clusterIP === undefined)
    problems.invalid('spec.clusterIPs', clusterIPs, 'must be empty when `clusterIP` is not specified');
  else if (clusterIPs[0] !== clusterIP)
    problems.invalid('spec.clusterIPs', clusterIPs, 'first value must match `clusterIP`');
  if (clusterIP !== 'None' && clusterIPs[0] !== old?.['clusterIP'])
    problems.name('spec.clusterIPs[0]', clusterIPs[0], ipAddress);
  if (old?.['clusterIP'] && old['clusterIP'] !== clusterIPs[0])
    problems.invalid('spec.clusterIPs[0]', clusterIPs, 'may not change once set');
  problems.oneOf('spec.ipFamilyPolicy', spec['ipFamilyPolicy'], ['PreferDualStack', 'RequireDualStack', 'SingleStack']);
  spec['ipFamilies']?.forEach((family: string, index: number) =>
    problems.oneOf(`spec.ipFamilies[${index}]`, family, ['IPv4', 'IPv6']),
  );
}

function validateTraffic(spec: Struct, old: Struct | undefined, problems: Problems): void {
  const { type, externalTrafficPolicy, healthCheckNodePort } = spec;
  if (isExternal(spec)) problems.oneOf('spec.externalTrafficPolicy', externalTrafficPolicy, POLICIES);
  else if (externalTrafficPolicy) {
    problems.invalid(
      'spec.externalTrafficPolicy',
      externalTrafficPolicy,
      'may only be set for externally-accessible services',
    );
  }
  if (healthCheckNodePort && !needsHealthCheck(spec)) {
    problems.invalid(
      'spec.healthCheckNodePort',
      healthCheckNodePort,
      "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'",
    );
  }
  problems.oneOf('spec.internalTrafficPolicy', spec['internalTrafficPolicy'], POLICIES);
  if (type === 'LoadBalancer') {
    if (!old || old['type'] !== type || old['loadBalancerClass'] === spec['loadBalancerClass']) return;
    return problems.invalid('spec.loadBalancerClass', spec['loadBalancerClass'], 'may not change once set');
  }
  for (const [field, path] of LOAD_BALANCER_FIELDS) {
    if (spec[field] !== undefined) problems.forbidden(path, "may only be used when `type` is 'LoadBalancer'");
  }
}

export const validateService: Validator = ({ spec }, before, problems) => {
  const old: Struct | undefined = before?.['spec'];
  if (spec === old) return;
  const { type, ports, clusterIP, selector, externalIPs } = spec;
  if (!ports && clusterIP !== 'None' && type !== 'ExternalName') problems.required('spec.ports');
  if (type === 'ExternalName') validateExternalName(spec, problems);
  else validateClusterIps(spec, old, problems);
  if (ports !== old?.['ports'] || type !== old?.['type']) validatePorts(spec, problems);
  validateLabels(selector, 'spec.selector', problems, old?.['selector']);
  problems.oneOf('spec.sessionAffinity', spec.sessionAffinity, ['ClientIP', 'None']);
  externalIPs?.forEach((ip: string, index: number) => problems.name(`spec.externalIPs[${index}]`, ip, routableIp));
  problems.oneOf('spec.type', type, ['ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort']);
  validateTraffic(spec, old, problems);
};

export const validateServiceStatus: Validator = ({ spec, status }, _, problems) => {
  if (spec.type === 'LoadBalancer') validateLoadBalancer(status, problems);
  else if (status.loadBalancer.ingress) {
    problems.forbidden('status.loadBalancer.ingress', "may only be used when `spec.type` is 'LoadBalancer'");
  }
};
