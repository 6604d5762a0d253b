import { expect, test } from '@jest/globals';
import { configMap, deployment, namespace, object, ownerOf, secret, service } from './objects.js';
import { changesOf, newCluster, NOW, refusalOf } from './support.js';

const HOLD = { finalizers: ['example.com/hold'] };

test('a recorded write keeps its identity and status, gains defaults, and is no change the second time', () => {
  const cluster = newCluster();
  const identity = { uid: 'u', creationTimestamp: '2020-01-01T00:00:00Z' };
  const status = { loadBalancer: { ingress: [{ hostname: 'a' }] } };
  const recorded = { ...service('web', { clusterIP: '172.20.0.1' }, { ...identity, resourceVersion: '900' }), status };
  const stored = cluster.put(recorded);
  expect(stored).toMatchObject({
    metadata: { ...identity, resourceVersion: '1' },
    spec: { clusterIPs: ['172.20.0.1'], type: 'ClusterIP' },
    status,
  });
  expect(cluster.put(recorded)).toBe(stored);
});

test('a recorded object may be invalid or mistyped, and whoever updates it is not blamed', () => {
  const cluster = newCluster();
  const stored = cluster.put(
    object('apps/v1', 'Deployment', 'Web', { spec: { replicas: '2', template: 7 } }, { labels: { v: 2 } }),
  );
  expect(stored).toMatchObject({ metadata: { labels: { v: '2' } }, spec: { replicas: 2 } });
  expect(cluster.patch(stored, stored.metadata, { metadata: HOLD, spec: { replicas: 3 } }).metadata.generation).toBe(2);
  expect(
    refusalOf(() => cluster.patch(stored, stored.metadata, { spec: { replicas: -1 } })).details?.causes,
  ).toHaveLength(1);
});

test("a recorded status that brings a Deployment's revision annotation starts no generation", () => {
  const cluster = newCluster();
  const stored = cluster.put(object('apps/v1', 'Deployment', 'web', {}));
  const metadata = { ...stored.metadata, annotations: { 'deployment.kubernetes.io/revision': '1' } };

  const answered = cluster.put({ ...stored, metadata, status: { observedGeneration: 1 } }, { subresource: 'status' });

  expect(answered.metadata).toMatchObject({ annotations: metadata.annotations, generation: 1 });
});

test('an API version that is no longer served is kept whole', () => {
  const spec = { backend: { serviceName: 'web', servicePort: 80 } };
  expect(newCluster().put(object('networking.k8s.io/v1beta1', 'Ingress', 'a', { spec }))['spec']).toEqual(spec);
});

test('a recorded write that takes the last finalizer removes the object', () => {
  const cluster = newCluster();
  const changes = changesOf(cluster);
  cluster.put(configMap('a', {}, { ...HOLD, deletionTimestamp: NOW }));
  cluster.put(configMap('a'));
  expect(changes).toEqual(['created ConfigMap/shop/a', 'deleted ConfigMap/shop/a']);
});

test('recorded owners are imported, and an unknown writer causes no conflict', () => {
  const cluster = newCluster();
  const managedFields = [
    { manager: 'helm', operation: 'Update', apiVersion: 'apps/v1', fieldsV1: { 'f:spec': { 'f:replicas': {} } } },
  ];
  const known = deployment('known', { replicas: 2 });
  cluster.put({ ...known, metadata: { ...known.metadata, managedFields } });
  cluster.put(deployment('unknown', { replicas: 2 }));
  expect(refusalOf(() => cluster.apply(deployment('known', { replicas: 3 }), { manager: 'm' })).message).toContain(
    '"helm"',
  );
  expect(cluster.apply(deployment('unknown', { replicas: 3 }), { manager: 'm' })['spec'].replicas).toBe(3);
});

test('recorded identities are reused until they are taken', () => {
  const identity = { name: 'web-abcde', uid: 'u', clusterIP: '10.0.0.1' };
  const cluster = newCluster({ identify: () => identity });
  const [first, second] = [1, 2].map(() => {
    const { metadata, spec } = cluster.create(service('', {}, { generateName: 'web-' }));
    return [metadata.name, metadata.uid, spec.clusterIP];
  });
  expect(first).toEqual(Object.values(identity));
  expect(second!.filter((value) => first!.includes(value))).toEqual([]);
});

test('only an owner that is known to be deleted takes its dependents with it', () => {
  const cluster = newCluster();
  const owner = cluster.create(secret('owner', {}, HOLD));
  cluster.create(configMap('child', {}, { ownerReferences: [ownerOf(owner)] }));
  cluster.create(configMap('stranger', {}, { ownerReferences: [ownerOf(owner, { uid: 'never seen' })] }));
  const changes = changesOf(cluster);
  cluster.remove(owner, owner.metadata);
  cluster.create(configMap('late', {}, { ownerReferences: [ownerOf(owner)] }));
  expect(changes).toEqual([
    'deleted Secret/shop/owner',
    'collected ConfigMap/shop/child',
    'created ConfigMap/shop/late',
    'collected ConfigMap/shop/late',
  ]);
  expect(cluster.size).toBe(1);
});

test('a chain of thousands of owners is collected', () => {
  const cluster = newCluster();
  const root = cluster.create(configMap('root'));
  for (let i = 0, owner = root; i < 5000; i++)
    owner = cluster.create(configMap(`c${i}`, {}, { ownerReferences: [ownerOf(owner)] }));
  cluster.delete(root, root.metadata, { propagationPolicy: 'Foreground' });
  expect(cluster.size).toBe(0);
});

test('a namespace exists until it is deleted, even if it was never stored', () => {
  const cluster = newCluster();
  cluster.create(configMap('a'));
  cluster.remove(namespace('shop'), { name: 'shop' });
  expect(cluster.size).toBe(0);
  expect(refusalOf(() => cluster.create(configMap('a'))).message).toBe('namespaces "shop" not found');
  cluster.put(namespace('shop'));
  expect(cluster.create(configMap('a')).metadata.name).toBe('a');
});

test('a rollback is silent, and brings an owner back to life', () => {
  const cluster = newCluster();
  const owner = cluster.create(secret('owner'));
  cluster.delete(owner, owner.metadata);
  const changes = changesOf(cluster);
  cluster.restore(owner, owner.metadata, owner);
  expect(cluster.get(owner, owner.metadata)).toBe(owner);
  cluster.create(configMap('child', {}, { ownerReferences: [ownerOf(owner)] }));
  cluster.restore(owner, owner.metadata, undefined);
  expect(changes).toEqual(['created ConfigMap/shop/child']);
  expect(cluster.size).toBe(1);
});
