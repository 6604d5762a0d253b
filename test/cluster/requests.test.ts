import { expect, test } from '@jest/globals';
import { clone } from '#kube';
import { configMap, definition, deployment, object, service, widget, widgetDefinition } from './objects.js';
import { changesOf, newCluster, NOW, refusalOf } from './support.js';

test('a write that changes nothing is no change, and a stale one conflicts', () => {
  const cluster = newCluster();
  const first = cluster.create(service('web'));
  const changes = changesOf(cluster);
  expect(cluster.update(clone(first))).toBe(first);
  expect(cluster.update(service('web'))).toBe(first);
  cluster.patch(first, first.metadata, { metadata: { labels: { a: 'b' } } });
  expect(refusalOf(() => cluster.update(first))).toMatchObject({ code: 409, reason: 'Conflict' });
  expect(changes).toEqual(['updated Service/shop/web']);
});

test('a new version shares what did not change, and nothing with its argument', () => {
  const cluster = newCluster();
  const first = cluster.create(deployment('web'));
  const draft = clone(first);
  draft['spec'].replicas = 3;
  draft.metadata.labels = { a: 'b' };
  const second = cluster.update(draft);
  draft.metadata.labels['a'] = 'changed';
  expect(second['spec'].template).toBe(first['spec'].template);
  expect(second.metadata).toMatchObject({ labels: { a: 'b' }, generation: 2, creationTimestamp: NOW });
  expect(first['spec'].replicas).toBe(1);
});

test('a refusal names its field, with the words of kube-apiserver', () => {
  const error = refusalOf(() => newCluster().create(service('db', { ports: [{ port: 1 }, { name: 'b', port: 2 }] })));
  expect(error.message).toBe('Service "db" is invalid: spec.ports[0].name: Required value');
  expect(error.details?.causes).toEqual([
    { reason: 'FieldValueRequired', message: 'Required value', field: 'spec.ports[0].name' },
  ]);
});

test('values are read as JSON would send them', () => {
  const cluster = newCluster();
  const at = new Date(1500);
  const custom = cluster.create(widget('a', { spec: { at, absent: undefined, list: [undefined, NaN] } }));
  expect(custom['spec']).toStrictEqual({ at: '1970-01-01T00:00:01.500Z', list: [null, null] });
  const web = cluster.create(service('web'));
  const patch = { status: { conditions: [{ type: 'Ready', lastTransitionTime: at }] } };
  const { status } = cluster.patch(web, web.metadata, patch, { subresource: 'status' });
  expect(status.conditions[0].lastTransitionTime).toBe('1970-01-01T00:00:01Z');
  const circular: Record<string, unknown> = {};
  circular['self'] = circular;
  expect(refusalOf(() => cluster.create(widget('b', { spec: circular }))).code).toBe(400);
});

test('a key such as __proto__ stays data', () => {
  const data = JSON.parse('{"__proto__":"a","constructor":"b"}');
  const cluster = newCluster();
  expect(JSON.stringify(cluster.create(configMap('a', { data }))['data'])).toBe(JSON.stringify(data));
  expect(cluster.list(configMap(''), { labels: 'constructor' })).toEqual([]);
});

test('a kind without a CRD keeps every field, and is pruned once it has one', () => {
  const cluster = newCluster();
  const spec = { size: 1, other: [] };
  expect(cluster.kindOf(widget(''))).toBeUndefined();
  expect(cluster.create(widget('a', { spec, status: { phase: 'Up' } }))).toEqual({
    ...widget('a', { spec }),
    metadata: expect.anything(),
  });
  cluster.create(widgetDefinition);
  expect(cluster.kindOf(widget(''))).toMatchObject({ plural: 'widgets', hasStatus: true });
  expect(cluster.create(widget('b', { spec }))['spec']).toEqual({ size: 1, colour: 'red', tuning: { level: 3 } });
});

test.each([
  { pattern: '(' },
  { pattern: '^[[:alpha:]]+$' },
  { pattern: '^(a+)+$' },
  { 'x-kubernetes-validations': [{ rule: 'fromALaterRelease()' }] },
])('a check that cannot be made here refuses nothing: %j', (check) => {
  const cluster = newCluster();
  cluster.create(definition('Widget', { spec: { type: 'string', ...check } }));
  const spec = `${'a'.repeat(60)}b`;
  expect(cluster.create(widget('a', { spec }))['spec']).toBe(spec);
});

test('an apply contests the fields of another manager, however long the history', () => {
  const cluster = newCluster();
  const created = cluster.create(configMap('a', { data: { theirs: '1' } }), { manager: 'user' });
  for (let i = 0; i < 200; i++)
    cluster.patch(created, created.metadata, { data: { count: String(i) } }, { manager: 'counter' });
  const draft = configMap('a', { data: { theirs: '2' } });
  expect(refusalOf(() => cluster.apply(draft, { manager: 'operator' })).message).toBe(
    'Apply failed with 1 conflict: conflict with "user" using v1: .data.theirs',
  );
  const forced = cluster.apply(draft, { manager: 'operator', force: true });
  expect(forced.metadata.managedFields).toBeUndefined();
  expect(cluster.withManagedFields(forced).metadata.managedFields).toContainEqual(
    expect.objectContaining({ manager: 'operator', operation: 'Apply', fieldsV1: { 'f:data': { 'f:theirs': {} } } }),
  );
  expect(cluster.apply(configMap('a'), { manager: 'operator' })['data']).toEqual({ count: '199' });
});

test('a node port that was drawn at random never causes a refusal', () => {
  const cluster = newCluster();
  const ports = cluster.create(service('a', { type: 'NodePort' }))['spec'].ports;
  expect(cluster.create(service('b', { type: 'NodePort', ports }))['spec'].ports).toEqual(ports);
});

test('the namespace in the key of a cluster-scoped object is ignored', () => {
  const cluster = newCluster();
  const node = cluster.create(object('v1', 'Node', 'a'));
  expect(node.metadata.namespace).toBeUndefined();
  expect(cluster.get(node, { namespace: 'shop', name: 'a' })).toBe(node);
});
