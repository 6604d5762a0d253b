// A deleted child is never rebuilt, because the status says that the work is done.
// The shape of tailscale/tailscale#20322.
import { controllerReference, createOrUpdate, type KubeObject, type Reconciler } from 'relist/sdk';

const TUNNEL = { apiVersion: 'example.com/v1', kind: 'Tunnel' };
const ENDPOINT_SLICE = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' };

function isConfigured(tunnel: KubeObject): boolean {
  return tunnel.status?.configuredPort === tunnel.spec.port;
}

function version(name: string, maySkip: (tunnel: KubeObject) => boolean): Reconciler {
  return {
    name: 'deleted-child',
    version: name,
    description: 'An example: keeps an EndpointSlice for each Tunnel.',
    for: TUNNEL,
    owns: [ENDPOINT_SLICE],

    async reconcile(key, { client, live }) {
      const tunnel = await client.get(TUNNEL, key);
      if (!tunnel || maySkip(tunnel)) return;
      const { port } = tunnel.spec;
      await createOrUpdate(client, await live.get(ENDPOINT_SLICE, key), {
        ...ENDPOINT_SLICE,
        metadata: { ...key, ownerReferences: [controllerReference(tunnel)] },
        addressType: 'IPv4',
        ports: [{ name: 'tunnel', port }],
      });
      if (!isConfigured(tunnel)) await client.updateStatus({ ...tunnel, status: { configuredPort: port } });
    },
  };
}

export default [
  version('faulty', isConfigured), // The fault: the status records what was done, not what is there.
  version('fixed', () => false),
];
