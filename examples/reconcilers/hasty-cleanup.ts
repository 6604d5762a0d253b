// Cleans up by name after a parent that its cache shows as terminating, which may be the predecessor of a live one.
// The shape of rabbitmq/cluster-operator#648.
import { addFinalizer, controllerOf, controllerReference, removeFinalizer } from 'relist/sdk';
import type { KubeObject, Reconciler } from 'relist/sdk';

const STORE = { apiVersion: 'example.com/v1', kind: 'Store' };
const CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
const FINALIZER = 'example.com/clean-up';

function version(name: string, mayDelete: (claim: KubeObject, store: KubeObject) => boolean): Reconciler {
  return {
    name: 'hasty-cleanup',
    version: name,
    description: 'An example: gives each Store a volume, and deletes it with the Store.',
    for: STORE,
    owns: [CLAIM],

    async reconcile(key, { client, live }) {
      const store = await client.get(STORE, key);
      if (!store) return;
      const claim = await live.get(CLAIM, key);
      if (store.metadata.deletionTimestamp) {
        if (claim && mayDelete(claim, store))
          await client.delete(CLAIM, key, { preconditions: { uid: claim.metadata.uid } });
        if (removeFinalizer(store, FINALIZER)) await client.update(store);
        return;
      }
      if (addFinalizer(store, FINALIZER)) await client.update(store);
      if (claim) return;
      await client.create({
        ...CLAIM,
        metadata: { ...key, ownerReferences: [controllerReference(store)] },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      });
    },
  };
}

export default [
  version('faulty', () => true), // The fault: the name alone does not say whose it is.
  version('fixed', (claim, store) => controllerOf(claim)?.uid === store.metadata.uid),
];
