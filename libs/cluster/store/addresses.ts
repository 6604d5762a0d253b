import type { KubeObject } from '#kube';

/** The cluster IPs and node ports that a Service holds. */
export function addressesOf(service: KubeObject | undefined): string[] {
  if (service?.apiVersion !== 'v1') return [];
  const { clusterIPs, ports, healthCheckNodePort } = service['spec'];
  const addresses: string[] = clusterIPs && clusterIPs[0] !== 'None' ? [...clusterIPs] : [];
  for (const { nodePort } of ports ?? []) if (nodePort) addresses.push(String(nodePort));
  if (healthCheckNodePort) addresses.push(String(healthCheckNodePort));
  return addresses;
}
