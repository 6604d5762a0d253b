import { addFinalizer, removeFinalizer, type Context, type KubeObject, type ObjectKey } from 'relist/sdk';
import { ensureChildren, removeChildren } from './children.js';
import { FINALIZER, INGRESS, isHandled, routesOf, SERVICE, type Route } from './ingress.js';

type Handlers = Record<string, { Proxy: string }>;

export async function reconcile(key: ObjectKey, ctx: Context): Promise<void> {
  const ingress = await ctx.client.get(INGRESS, key);
  if (!ingress || ingress.metadata.deletionTimestamp || !isHandled(ingress)) {
    await removeChildren(ctx, key);
    if (ingress && removeFinalizer(ingress, FINALIZER)) await ctx.client.update(ingress);
    return;
  }
  if (addFinalizer(ingress, FINALIZER)) await ctx.client.update(ingress);

  let handlers: Handlers | undefined;
  const routes = routesOf(ingress);
  let awaitsBackend = routes.length > 0;
  for (const route of routes) {
    const backend = await ctx.client.get(SERVICE, { namespace: key.namespace, name: route.service.name });
    const url = backend && proxyUrl(route, backend);
    if (url) (handlers ??= {})[route.path] = { Proxy: url };
    if (backend) awaitsBackend = false;
  }

  if (handlers) await ensureChildren(ctx, ingress, serveConfig(handlers));
  // No retry: only the Service handler can wake this Ingress when its backend appears.
  else if (awaitsBackend) ctx.log('no backend exists yet');
  else await removeChildren(ctx, key);
}

function proxyUrl({ path, service: { port } }: Route, { spec }: KubeObject): string | undefined {
  const number = port?.number ?? spec.ports?.find(({ name }: { name?: string }) => name === port?.name)?.port;
  if (!number || !spec.clusterIP || spec.clusterIP === 'None') return undefined;
  return `http://${spec.clusterIP}:${number}${path}`;
}

function serveConfig(handlers: Handlers): string {
  return `{"TCP":{"443":{"HTTPS":true}},"Web":{"\${TS_CERT_DOMAIN}:443":{"Handlers":${JSON.stringify(handlers)}}}}`;
}
