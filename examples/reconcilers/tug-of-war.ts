// Two controllers undo each other. Each is harmless alone, so the second runs `alongside` the first.
import { controllerReference, defineReconciler, equal, type Reconciler } from 'relist/sdk';

const TENANT = { apiVersion: 'example.com/v1', kind: 'Tenant' };
const SERVICE = { apiVersion: 'v1', kind: 'Service' };

type Annotations = Record<string, string>;

/** Somebody else's controller, which marks every Service. */
const loadBalancer = defineReconciler({
  name: 'load-balancer',
  for: SERVICE,

  async reconcile(key, { client }) {
    const service = await client.get(SERVICE, key);
    if (!service || service.metadata.annotations?.['example.com/pool']) return;
    service.metadata.annotations = { ...service.metadata.annotations, 'example.com/pool': 'public' };
    await client.update(service);
  },
});

function version(name: string, combine: (existing: Annotations, own: Annotations) => Annotations): Reconciler {
  return {
    name: 'tug-of-war',
    version: name,
    description: 'An example: keeps a Service for each Tenant, next to a controller that annotates Services.',
    for: TENANT,
    owns: [SERVICE],
    alongside: [loadBalancer],

    async reconcile(key, { client, live }) {
      const tenant = await client.get(TENANT, key);
      if (!tenant) return;
      const own = { 'example.com/tier': tenant.spec.tier };
      const service = await live.get(SERVICE, key);
      if (!service) {
        const metadata = { ...key, annotations: own, ownerReferences: [controllerReference(tenant)] };
        await client.create({ ...SERVICE, metadata, spec: { ports: [{ port: 9000 }] } });
        return;
      }
      const annotations = combine(service.metadata.annotations ?? {}, own);
      if (equal(service.metadata.annotations, annotations)) return;
      service.metadata.annotations = annotations;
      await client.update(service);
    },
  };
}

export default [
  version('faulty', (_existing, own) => own), // The fault: this erases what others wrote.
  version('fixed', (existing, own) => ({ ...existing, ...own })),
];
