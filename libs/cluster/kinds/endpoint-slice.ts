import { dnsLabel, dnsSubdomain, equal, qualifiedName } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';
import { isIp, PROTOCOLS, routableIp } from './network.js';
import type { Defaults, KindRules } from './rules.js';

const MAX_ENDPOINTS = 1000;
const MAX_ADDRESSES = 100;

export const endpointSliceDefaults: Defaults = {
  'discovery.v1.EndpointPort'(port) {
    port['name'] ??= '';
    port['protocol'] ??= 'TCP';
  },
};

function validateEndpoint(
  { addresses, hostname, nodeName }: Struct,
  type: string,
  path: string,
  problems: Problems,
): void {
  if (!addresses) problems.required(`${path}.addresses`, 'must contain at least 1 address');
  else if (addresses.length > MAX_ADDRESSES) problems.tooMany(`${path}.addresses`, addresses.length, MAX_ADDRESSES);
  addresses?.forEach((address: string, index: number) => {
    if (type !== 'IPv4' && type !== 'IPv6') return;
    if (isIp(address) && !address.includes(type === 'IPv4' ? '.' : ':'))
      problems.invalid(`${path}.addresses`, address, `must be an ${type} address`);
    problems.name(`${path}.addresses[${index}]`, address, routableIp);
  });
  problems.name(`${path}.nodeName`, nodeName, dnsSubdomain);
  problems.name(`${path}.hostname`, hostname, dnsLabel);
}

export const endpointSlice: KindRules = {
  needsQualifiedFinalizers: true,
  generation: (slice, old) =>
    !equal(slice['endpoints'], old['endpoints']) ||
    !equal(slice['ports'], old['ports']) ||
    !equal(slice.metadata.labels, old.metadata.labels),
  validate({ addressType, endpoints, ports }, old, problems) {
    if (addressType) problems.oneOf('addressType', addressType, ['FQDN', 'IPv4', 'IPv6']);
    else problems.required('addressType');
    if (old) problems.immutable('addressType', addressType, old['addressType']);
    if (endpoints?.length > MAX_ENDPOINTS) problems.tooMany('endpoints', endpoints.length, MAX_ENDPOINTS);
    else if (endpoints !== old?.['endpoints']) {
      endpoints?.forEach((each: Struct, index: number) =>
        validateEndpoint(each, addressType, `endpoints[${index}]`, problems),
      );
    }
    if (ports === old?.['ports']) return;
    ports?.forEach(({ name, protocol, appProtocol }: Struct, index: number) => {
      const path = `ports[${index}]`;
      problems.name(`${path}.name`, name || undefined, dnsLabel);
      if (ports.findIndex((other: Struct) => other['name'] === name) < index) problems.duplicate(`${path}.name`, name);
      problems.oneOf(`${path}.protocol`, protocol, PROTOCOLS);
      problems.name(`${path}.appProtocol`, appProtocol, qualifiedName);
    });
  },
};
