import { Cluster } from '#cluster';
import { addFinalizer, clone, contains, controllerOf, controllerReference, createOrUpdate, findCondition } from '#sdk';
import { keyOf, removeCondition, removeFinalizer, setCondition, type Client, type KubeObject } from '#sdk';

const configMap = (data: object = {}): KubeObject => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'shop', name: 'settings' },
  data,
});

test.each([
  ['ignores what the server added', { a: 1, b: [{ c: 1, d: 2 }] }, { b: [{ c: 1 }] }, true],
  ['ignores undefined', { a: 1 }, { a: undefined }, true],
  ['takes empty for absent', {}, { a: [], b: {} }, true],
  ['takes null as "must be absent"', { a: 1 }, { a: null, b: null }, false],
  ['notices a leftover item', { a: [1, 2] }, { a: [1] }, false],
  ['notices another order', [1, 2], [2, 1], false],
  ['notices a missing zero', {}, { a: 0 }, false],
  ['does not look at the prototype', {}, { constructor: null }, true],
])('contains %s', (_name, actual, wanted, expected) => {
  expect(contains(actual, wanted)).toBe(expected);
});

test('createOrUpdate creates, then writes only when something differs', async () => {
  const cluster = new Cluster({ nowMs: () => 0, seed: 1 });
  const writes: string[] = [];
  const write = (verb: 'create' | 'update') => async (object: KubeObject) => {
    writes.push(verb);
    return clone(cluster[verb](object));
  };
  const client = { create: write('create'), update: write('update') } as unknown as Client;

  const created = await createOrUpdate(client, undefined, configMap({ a: '1', b: '2', c: '3' }));
  const unchanged = await createOrUpdate(client, created, configMap({ a: '1' }));
  const updated = await createOrUpdate(client, unchanged, configMap({ a: '9', b: null }));

  expect(writes).toEqual(['create', 'update']);
  expect(updated.data).toEqual({ a: '9', c: '3' });
});

test("a finalizer is added and removed once, and others' are kept", () => {
  const object = configMap();
  object.metadata.finalizers = ['theirs'];

  expect([addFinalizer(object, 'ours'), addFinalizer(object, 'ours')]).toEqual([true, false]);
  expect([removeFinalizer(object, 'ours'), removeFinalizer(object, 'ours')]).toEqual([true, false]);
  expect(object.metadata.finalizers).toEqual(['theirs']);
});

test("a condition's time moves only when its status does", () => {
  const object = configMap();
  const set = (status: 'True' | 'False', reason: string, atMs: number) => {
    setCondition(object, { type: 'Ready', status, reason, message: '' }, new Date(atMs));
    return findCondition(object, 'Ready');
  };

  expect(set('False', 'Starting', 1500)?.lastTransitionTime).toBe('1970-01-01T00:00:01Z');
  expect(set('False', 'Waiting', 2000)).toMatchObject({
    reason: 'Waiting',
    lastTransitionTime: '1970-01-01T00:00:01Z',
  });
  expect(set('True', 'Done', 3000)?.lastTransitionTime).toBe('1970-01-01T00:00:03Z');
  expect([removeCondition(object, 'Ready'), removeCondition(object, 'Ready')]).toEqual([true, false]);
  expect(object.status.conditions).toEqual([]);
});

test('a controller reference needs an owner that the cluster has stored', () => {
  const owner = new Cluster({ nowMs: () => 0, seed: 1 }).create(configMap());
  const child = configMap();
  child.metadata.ownerReferences = [
    { ...controllerReference(owner), uid: 'other', controller: false },
    controllerReference(owner),
  ];

  expect(controllerOf(child)?.uid).toBe(owner.metadata.uid);
  expect(keyOf(owner)).toEqual({ namespace: 'shop', name: 'settings' });
  expect(() => controllerReference(configMap())).toThrow('has no uid');
});
