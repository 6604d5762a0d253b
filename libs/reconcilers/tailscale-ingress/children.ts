import { createOrUpdate, type Context, type KubeObject, type ObjectKey, type ObjectType } from 'relist/sdk';
import { SECRET, SERVICE, STATEFUL_SET } from './ingress.js';

const namespace = 'tailscale';

// Owner references cannot cross namespaces, so labels name the parent.
function labelsFor(parent: ObjectKey): Record<string, string> {
  return {
    'tailscale.com/managed': 'true',
    'tailscale.com/parent-resource': parent.name,
    'tailscale.com/parent-resource-ns': parent.namespace ?? '',
    'tailscale.com/parent-resource-type': 'ingress',
  };
}

export function parentOf({ metadata: { labels } }: KubeObject): ObjectKey[] | undefined {
  if (labels?.['tailscale.com/managed'] !== 'true' || labels['tailscale.com/parent-resource-type'] !== 'ingress')
    return;
  const name = labels['tailscale.com/parent-resource'];
  return name ? [{ namespace: labels['tailscale.com/parent-resource-ns'], name }] : undefined;
}

/** Returns the first child that fits, and deletes the others. Reads live: a cache may lack what was just created. */
async function keepOne(
  { client, live }: Context,
  type: ObjectType,
  labels: Record<string, string>,
  fits: (child: KubeObject) => boolean,
): Promise<KubeObject | undefined> {
  let kept: KubeObject | undefined;
  for (const child of await live.list(type, { namespace, labels })) {
    if (!kept && fits(child)) kept = child;
    else await client.delete(type, child.metadata);
  }
  return kept;
}

export async function ensureChildren(ctx: Context, ingress: KubeObject, serveConfig: string): Promise<void> {
  const labels = labelsFor(ingress.metadata);
  const podLabels = { app: ingress.metadata.uid };

  const oldService = await keepOne(ctx, SERVICE, labels, (child) => child.spec.clusterIP === 'None');
  const service = await createOrUpdate(ctx.client, oldService, {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { generateName: `ts-${ingress.metadata.name.replaceAll('.', '-')}-`, namespace, labels },
    spec: { clusterIP: 'None', selector: podLabels },
  });

  // The others take the Service's generated name, so those named after an earlier Service are strays.
  const { name } = service.metadata;
  const oldSecret = await keepOne(ctx, SECRET, labels, (child) => child.metadata.name === `${name}-0`);
  await createOrUpdate(ctx.client, oldSecret, {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: `${name}-0`, namespace, labels },
    data: { 'serve-config': Buffer.from(serveConfig).toString('base64') },
  });

  // A selector cannot be updated, so a StatefulSet made for an earlier Ingress of this name is replaced.
  const fits = (child: KubeObject): boolean =>
    child.metadata.name === name && child.spec.selector.matchLabels?.app === podLabels.app;
  await createOrUpdate(ctx.client, await keepOne(ctx, STATEFUL_SET, labels, fits), {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name, namespace, labels },
    spec: {
      replicas: 1,
      serviceName: name,
      selector: { matchLabels: podLabels },
      template: {
        metadata: { labels: podLabels },
        spec: { containers: [{ name: 'tailscale', image: 'tailscale/tailscale:stable' }] },
      },
    },
  });
}

export async function removeChildren(ctx: Context, parent: ObjectKey): Promise<void> {
  const labels = labelsFor(parent);
  for (const type of [STATEFUL_SET, SECRET, SERVICE]) await keepOne(ctx, type, labels, () => false);
}
