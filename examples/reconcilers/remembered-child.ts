// Remembers its child by generation, so one that is quickly replaced passes for up to date.
// The shape of kubevirt/ssp-operator#145.
import { controllerReference, createOrUpdate, keyOf, type KubeObject, type Reconciler } from 'relist/sdk';

const SITE = { apiVersion: 'example.com/v1', kind: 'Site' };
const ROUTE = { apiVersion: 'example.com/v1', kind: 'Route' };

function version(name: string, stampOf: (route: KubeObject) => string): Reconciler {
  return {
    name: 'remembered-child',
    version: name,
    description: 'An example: keeps a Route for each Site, and skips the work while neither has changed.',
    for: SITE,
    watches: [{ ...ROUTE, map: (route) => [keyOf(route)] }],

    async reconcile(key, { client, live, memory }) {
      const site = await client.get(SITE, key);
      if (!site) return;
      const stamp = (route: KubeObject): string => `${site.metadata.generation} ${stampOf(route)}`;
      const existing = await live.get(ROUTE, key);
      if (existing && memory.get(site.metadata.uid) === stamp(existing)) return;
      const route = await createOrUpdate(client, existing, {
        ...ROUTE,
        metadata: { ...key, ownerReferences: [controllerReference(site)] },
        spec: { host: site.spec.host },
      });
      memory.set(site.metadata.uid, stamp(route));
    },
  };
}

export default [
  version('faulty', ({ metadata }) => `${metadata.generation}`), // The fault: every new object has generation 1.
  version('fixed', ({ metadata }) => `${metadata.uid} ${metadata.generation}`),
];
