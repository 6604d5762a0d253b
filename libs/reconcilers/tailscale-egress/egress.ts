import { findCondition, hasFinalizer, type KubeObject } from 'relist/sdk';

export const SERVICE = { apiVersion: 'v1', kind: 'Service' };
export const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
export const ENDPOINT_SLICE = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' };
export const PROXY_GROUP = { apiVersion: 'tailscale.com/v1alpha1', kind: 'ProxyGroup' };

export const OPERATOR_NAMESPACE = 'tailscale';
export const FINALIZER = 'tailscale.com/finalizer';
export const VALID = 'TailscaleEgressSvcValid';
export const CONFIGURED = 'TailscaleEgressSvcConfigured';

export interface Egress {
  group: string;
  tailnetTarget: { fqdn?: string; ip?: string };
}

/** What a Service asks for, if it is an ExternalName Service with a ProxyGroup and exactly one tailnet target. */
export function egressOf({ metadata: { annotations }, spec }: KubeObject): Egress | undefined {
  const group = annotations?.['tailscale.com/proxy-group'];
  if (!group || spec?.type !== 'ExternalName') return undefined;
  const fqdn = annotations['tailscale.com/tailnet-fqdn'];
  const ip = annotations['tailscale.com/tailnet-ip'];
  if (Boolean(fqdn) === Boolean(ip)) return undefined;
  return { group, tailnetTarget: fqdn ? { fqdn } : { ip } };
}

/** Whether this reconciler has left its mark on a Service. */
export function isClaimed(service: KubeObject): boolean {
  return hasFinalizer(service, FINALIZER) || [VALID, CONFIGURED].some((type) => findCondition(service, type));
}
