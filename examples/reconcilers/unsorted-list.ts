// Writes items in List order, and so rewrites them forever. The shape of tailscale/tailscale#19700.
import { controllerReference, createOrUpdate, keyOf, type Reconciler } from 'relist/sdk';

const GATEWAY = { apiVersion: 'example.com/v1', kind: 'Gateway' };
const NODE = { apiVersion: 'v1', kind: 'Node' };
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

function version(name: string, arrange: (addresses: string[]) => string[]): Reconciler {
  return {
    name: 'unsorted-list',
    version: name,
    description: "An example: publishes the Nodes' addresses in a ConfigMap for each Gateway.",
    for: GATEWAY,
    owns: [CONFIG_MAP],
    watches: [{ ...NODE, map: async (_node, { client }) => (await client.list(GATEWAY)).map(keyOf) }],

    async reconcile(key, { client, live }) {
      const gateway = await client.get(GATEWAY, key);
      if (!gateway) return;
      const nodes = await client.list(NODE);
      const addresses = nodes.flatMap((node) => node.status?.addresses ?? []).map(({ address }) => address);
      await createOrUpdate(client, await live.get(CONFIG_MAP, key), {
        ...CONFIG_MAP,
        metadata: { ...key, ownerReferences: [controllerReference(gateway)] },
        data: { endpoints: arrange(addresses).join(',') },
      });
    },
  };
}

export default [
  version('faulty', (addresses) => addresses), // The fault: a cached List has no fixed order.
  version('fixed', (addresses) => addresses.toSorted()),
];
