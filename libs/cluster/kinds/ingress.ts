import { dns1035Label, dnsSubdomain, portName, type NameRule } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';
import { isIp, validateLoadBalancer, validatePort } from './network.js';
import type { KindRules } from './rules.js';

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const NOT_IN_PATH = ['//', '/./', '/../', '%2f', '%2F'];

const hostName: NameRule = (host) => {
  if (!host.includes('*')) return dnsSubdomain(host);
  if (host.startsWith('*.') && dnsSubdomain(host.slice(2)).length === 0) return [];
  return ["a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain"];
};

function validateBackend({ service, resource }: Struct, path: string, problems: Problems): void {
  if (service && resource) return problems.invalid(path, '', 'cannot set both resource and service backends');
  if (!service && !resource) return problems.invalid(path, '', 'resource or service backend is required');
  if (!service) {
    for (const key of ['kind', 'name']) if (!resource[key]) problems.required(`${path}.resource.${key}`);
    return;
  }
  const { name, number } = service.port;
  if (service.name) problems.name(`${path}.service.name`, service.name, dns1035Label);
  else problems.required(`${path}.service.name`);
  if (name && number) problems.invalid(path, '', 'cannot set both port name & port number');
  else if (name) problems.name(`${path}.service.port.name`, name, portName);
  else if (number) validatePort(number, `${path}.service.port.number`, problems);
  else problems.required(path, 'port name or number is required');
}

function validatePath({ path = '', pathType, backend }: Struct, at: string, problems: Problems): void {
  if (pathType === null) return problems.required(`${at}.pathType`, 'pathType must be specified');
  problems.oneOf(`${at}.pathType`, pathType, ['Exact', 'ImplementationSpecific', 'Prefix']);
  const isStrict = pathType === 'Exact' || pathType === 'Prefix';
  if (!path.startsWith('/') && (isStrict || (path && pathType === 'ImplementationSpecific'))) {
    problems.invalid(`${at}.path`, path, 'must be an absolute path');
  }
  if (isStrict) {
    for (const part of NOT_IN_PATH)
      if (path.includes(part)) problems.invalid(`${at}.path`, path, `must not contain '${part}'`);
    for (const end of ['/..', '/.'])
      if (path.endsWith(end)) problems.invalid(`${at}.path`, path, `cannot end with '${end}'`);
  }
  validateBackend(backend, `${at}.backend`, problems);
}

function validateRule({ host, http }: Struct, path: string, problems: Problems): void {
  if (host && isIp(host)) problems.invalid(`${path}.host`, host, 'must be a DNS name, not an IP address');
  problems.name(`${path}.host`, host, hostName);
  if (http && !http.paths) problems.required(`${path}.http.paths`);
  http?.paths?.forEach((each: Struct, index: number) => validatePath(each, `${path}.http.paths[${index}]`, problems));
}

export const ingress: KindRules = {
  generation: 'content',
  needsQualifiedFinalizers: true,
  validate({ spec, metadata }, old, problems) {
    if (spec === old?.['spec']) return;
    const { defaultBackend, rules, tls, ingressClassName } = spec;
    if (!defaultBackend && !rules)
      problems.invalid('spec', null, 'either `defaultBackend` or `rules` must be specified');
    if (defaultBackend) validateBackend(defaultBackend, 'spec.defaultBackend', problems);
    rules?.forEach((rule: Struct, index: number) => validateRule(rule, `spec.rules[${index}]`, problems));
    tls?.forEach(({ hosts, secretName }: Struct, index: number) => {
      hosts?.forEach((host: string, at: number) => problems.name(`spec.tls[${index}].hosts[${at}]`, host, hostName));
      problems.name(`spec.tls[${index}].secretName`, secretName, dnsSubdomain);
    });
    problems.name('spec.ingressClassName', ingressClassName, dnsSubdomain);
    const annotated = metadata.annotations?.[CLASS_ANNOTATION];
    if (!old && annotated !== undefined && ingressClassName !== undefined && annotated !== ingressClassName) {
      problems.invalid(
        `annotations.${CLASS_ANNOTATION}`,
        annotated,
        'must match `ingressClassName` when both are specified',
      );
    }
  },
  validateStatus: ({ status }, _, problems) => validateLoadBalancer(status, problems),
};
