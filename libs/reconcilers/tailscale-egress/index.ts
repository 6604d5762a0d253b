// A model of the egress Service reconciler in Tailscale's Kubernetes operator.
import { keyOf, type Context, type KubeObject, type ObjectKey, type Reconciler } from 'relist/sdk';
import { parentOf } from './children.js';
import { groupOfConfig } from './config.js';
import { CONFIG_MAP, egressOf, ENDPOINT_SLICE, isClaimed, PROXY_GROUP, SERVICE } from './egress.js';
import { reconcile } from './reconcile.js';
import { fixed, healthPortReuse, stalePortNames, type Behaviour } from './versions.js';

async function servicesOfGroup(group: string | undefined, { client }: Context): Promise<ObjectKey[]> {
  if (!group) return [];
  return (await client.list(SERVICE)).filter((service) => egressOf(service)?.group === group).map(keyOf);
}

function isRelevant(service: KubeObject | undefined): boolean {
  return service !== undefined && (egressOf(service) !== undefined || isClaimed(service));
}

function version(name: string, behaviour: Behaviour): Reconciler {
  return {
    name: 'tailscale-egress',
    version: name,
    description: "A model of the egress Service reconciler in Tailscale's operator, not the real program.",
    actor: ['system:serviceaccount:tailscale:operator', 'operator'],
    for: { ...SERVICE, filter: ({ object, old }) => isRelevant(object) || isRelevant(old) },
    watches: [
      { ...SERVICE, map: parentOf },
      { ...ENDPOINT_SLICE, map: parentOf },
      { ...PROXY_GROUP, map: (group, ctx) => servicesOfGroup(group.metadata.name, ctx) },
      { ...CONFIG_MAP, map: (config, ctx) => servicesOfGroup(groupOfConfig(config), ctx) },
    ],
    reconcile: (key, ctx) => reconcile(key, ctx, behaviour),
  };
}

export default [
  version('stale-port-names', stalePortNames),
  version('health-port-reuse', healthPortReuse),
  version('fixed', fixed),
];
