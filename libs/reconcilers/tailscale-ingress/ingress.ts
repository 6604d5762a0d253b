import type { KubeObject } from 'relist/sdk';

export const INGRESS = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress' };
export const SERVICE = { apiVersion: 'v1', kind: 'Service' };
export const SECRET = { apiVersion: 'v1', kind: 'Secret' };
export const STATEFUL_SET = { apiVersion: 'apps/v1', kind: 'StatefulSet' };
export const FINALIZER = 'tailscale.com/finalizer';

export interface Route {
  path: string;
  service: { name: string; port?: { number?: number; name?: string } };
}

export function hasTailscaleClass(ingress: KubeObject): boolean {
  return ingress.spec?.ingressClassName === 'tailscale';
}

/** An Ingress that names a ProxyGroup belongs to another of the operator's reconcilers. */
export function isHandled(ingress: KubeObject): boolean {
  return hasTailscaleClass(ingress) && !ingress.metadata.annotations?.['tailscale.com/proxy-group'];
}

/** The default backend, then each rule's. */
export function routesOf({ spec }: KubeObject): Route[] {
  const routes: Route[] = spec.defaultBackend?.service ? [{ path: '/', service: spec.defaultBackend.service }] : [];
  for (const rule of spec.rules ?? []) {
    for (const { path, backend } of rule.http?.paths ?? []) {
      if (backend?.service) routes.push({ path: path || '/', service: backend.service });
    }
  }
  return routes;
}

export function isServedBy(ingress: KubeObject, service: KubeObject): boolean {
  return isHandled(ingress) && routesOf(ingress).some((route) => route.service.name === service.metadata.name);
}
