// Stops between deleting a StatefulSet and resizing its claims, which then never happens.
// The shape of rabbitmq/cluster-operator#782.
import { controllerReference, type Context, type KubeObject, type NewObject, type Reconciler } from 'relist/sdk';

const BROKER = { apiVersion: 'example.com/v1', kind: 'Broker' };
const STATEFUL_SET = { apiVersion: 'apps/v1', kind: 'StatefulSet' };
const CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };

function claimSpec(broker: KubeObject): object {
  return { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: broker.spec.storage } } };
}

function statefulSetOf(broker: KubeObject): NewObject {
  const { namespace, name } = broker.metadata;
  const labels = { broker: name };
  return {
    ...STATEFUL_SET,
    metadata: { namespace, name, ownerReferences: [controllerReference(broker)] },
    spec: {
      serviceName: name,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'broker', image: 'example.com/broker:1' }] } },
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(broker) }],
    },
  };
}

/** A simulated cluster has no StatefulSet controller, so this reconciler makes the claim itself. */
async function ensureClaim({ client, live }: Context, broker: KubeObject, mayResize: boolean): Promise<void> {
  const key = { namespace: broker.metadata.namespace, name: `data-${broker.metadata.name}-0` };
  const claim = await live.get(CLAIM, key);
  if (!claim) {
    const metadata = { ...key, ownerReferences: [controllerReference(broker)] };
    await client.create({ ...CLAIM, metadata, spec: claimSpec(broker) });
  } else if (mayResize && claim.spec.resources.requests.storage !== broker.spec.storage) {
    claim.spec.resources.requests.storage = broker.spec.storage;
    await client.update(claim);
  }
}

function version(name: string, mayResize: (deletedTheSet: boolean) => boolean): Reconciler {
  return {
    name: 'interrupted-resize',
    version: name,
    description: 'An example: runs each Broker as a StatefulSet, and grows its volume.',
    for: BROKER,
    owns: [STATEFUL_SET, CLAIM],

    async reconcile(key, ctx) {
      // Live, since an old size from the cache would cost the Broker its StatefulSet.
      const broker = await ctx.live.get(BROKER, key);
      if (!broker) return;
      const set = await ctx.live.get(STATEFUL_SET, key);
      // A claim template cannot be updated, so a new size needs a new StatefulSet.
      const size = set?.spec.volumeClaimTemplates[0].spec.resources.requests.storage;
      const isOutdated = set !== undefined && size !== broker.spec.storage;
      if (isOutdated) await ctx.client.delete(STATEFUL_SET, key);
      await ensureClaim(ctx, broker, mayResize(isOutdated));
      if (!set || isOutdated) await ctx.client.create(statefulSetOf(broker));
    },
  };
}

export default [
  version('faulty', (deletedTheSet) => deletedTheSet), // The fault: after a restart, the evidence is gone.
  version('fixed', () => true),
];
