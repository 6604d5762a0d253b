import { expect, test } from '@jest/globals';
import { ageOf } from '../../dist/libs/kube-http/column.js';
import { valuesAt } from '../../dist/libs/kube-http/json-path.js';
import {
  CONFIG_MAPS,
  configMap,
  CRDS,
  deployment,
  DEPLOYMENTS,
  names,
  served,
  TABLE,
  widget,
  widgetCrd,
  WIDGETS,
} from './support.js';

test.each(['', 'wrong'])('the token %j opens nothing', async (token) => {
  const { request } = await served();
  for (const path of [CONFIG_MAPS, '/version', '/apis', '/nothing']) {
    expect((await request('GET', path, undefined, { token })).status).toBe(401);
  }
});

test('all pages of a List show the moment of the first', async () => {
  const { cluster, request } = await served(['a', 'b', 'c'].map((name) => configMap(name)));
  const first = (await request('GET', `${CONFIG_MAPS}?limit=2`)).body;
  cluster.remove(configMap('c'), configMap('c').metadata);
  cluster.create(configMap('d'));
  const second = (await request('GET', `${CONFIG_MAPS}?limit=2&continue=${first.metadata.continue}`)).body;
  expect([names(first), first.metadata.remainingItemCount, names(second)]).toEqual([['a', 'b'], 1, ['c']]);
  expect(second.metadata).toEqual({ resourceVersion: first.metadata.resourceVersion });
  expect((await request('GET', `/api/v1/secrets?continue=${first.metadata.continue}`)).status).toBe(400);
});

const YAML = { contentType: 'application/yaml' };
const PROTOBUF = { contentType: 'application/vnd.kubernetes.protobuf' };
test.each([
  ['broken JSON', '{"metadata":', {}, 400],
  ['an array', '[]', {}, 400],
  ['no body', undefined, {}, 400],
  ['metadata that is text', '{"metadata":"a"}', {}, 400],
  ['another kind', '{"kind":"Secret","metadata":{"name":"a"}}', {}, 400],
  ['deep nesting', `{"metadata":{"name":"a"},"x":${'['.repeat(5000)}${']'.repeat(5000)}}`, {}, 400],
  ['a YAML cycle', 'metadata: &m {name: a, labels: *m}', YAML, 400],
  ['cut-off protobuf', Buffer.from('k8s\0\x0a\x7f'), PROTOBUF, 400],
  ['a form', 'a=b', { contentType: 'application/x-www-form-urlencoded' }, 415],
  [
    '4 MiB',
    JSON.stringify({ metadata: { name: 'a' }, data: { k: 'x'.repeat(2 ** 22) } }),
    { headers: { connection: 'keep-alive' } },
    413,
  ],
])('%s is refused, and nothing is stored', async (_what, body, options, code) => {
  const { request } = await served();
  expect((await request('POST', CONFIG_MAPS, body, options)).body).toMatchObject({ kind: 'Status', code });
  expect(names((await request('GET', CONFIG_MAPS)).body)).toEqual([]);
});

test('an unknown field is a warning, which cannot break out of its header', async () => {
  const { request } = await served();
  const { status, headers } = await request('POST', CONFIG_MAPS, { ...configMap('a'), 'x\r\né': 1 });
  expect([status, headers.warning]).toEqual([201, String.raw`299 - "unknown field \"x\\r\\n?\""`]);
});

test('a CRD is served in each version from its creation until its deletion', async () => {
  const { request } = await served();
  expect((await request('GET', WIDGETS)).status).toBe(404);
  await request('POST', CRDS, widgetCrd);
  await request('POST', WIDGETS, widget('w'));
  expect((await request('GET', '/apis/example.com')).body.preferredVersion.version).toBe('v1');
  const older = WIDGETS.replace('v1', 'v1beta1');
  expect((await request('PATCH', `${older}/w`, { spec: { size: 4 } })).body).toMatchObject({
    apiVersion: 'example.com/v1beta1',
    spec: { size: 4 },
  });
  expect((await request('GET', WIDGETS)).body.items).toMatchObject([
    { apiVersion: 'example.com/v1', spec: { size: 4 } },
  ]);
  await request('DELETE', `${CRDS}/widgets.example.com`);
  expect((await request('GET', WIDGETS)).status).toBe(404);
});

test('a kind without a CRD is served once it has had an object, or when it is asked for', async () => {
  const kinds = [{ apiVersion: 'example.com/v1', kind: 'Policy', namespaced: false }];
  const { cluster, request } = await served([], { kinds });
  cluster.put(widget('w', { anything: true }));
  expect((await request('GET', `${WIDGETS}/w`)).body.spec).toEqual({ anything: true });
  await request('DELETE', `${WIDGETS}/w`);
  expect((await request('GET', '/apis/example.com/v1')).body.resources).toMatchObject([
    { name: 'policies', namespaced: false },
    { name: 'policies/status' },
    { name: 'widgets', namespaced: true },
    { name: 'widgets/status' },
  ]);
});

test('scaling changes the replicas, unless the object has changed since it was read', async () => {
  const { request } = await served([deployment('web')]);
  const scale = (await request('GET', `${DEPLOYMENTS}/web/scale`)).body;
  expect(scale).toMatchObject({ spec: { replicas: 2 }, status: { replicas: 0, selector: 'app=web' } });
  await request('PUT', `${DEPLOYMENTS}/web/scale`, { ...scale, spec: {} });
  expect((await request('GET', `${DEPLOYMENTS}/web`)).body.spec.replicas).toBe(0);
  expect((await request('PUT', `${DEPLOYMENTS}/web/scale`, scale)).status).toBe(409);
});

test('a table has the columns of a CRD', async () => {
  const status = {
    conditions: [
      { type: 'Synced', status: 'False' },
      { type: 'Ready', status: 'True' },
    ],
  };
  const { request } = await served([widgetCrd, { ...widget('a'), status }, widget('b', {})]);
  const { rows } = (await request('GET', WIDGETS, undefined, TABLE)).body;
  expect(rows).toMatchObject([{ cells: ['a', 3, 'True'] }, { cells: ['b', null, null] }]);
});

test.each([
  ['.a.b[1].c', [2]],
  ['.a.b[-1].c', [2]],
  ['.a.b[*].c', [1, 2]],
  ['.a.b[?(@.c != 1)].c', [2]],
  [".a['x.y']", ['z']],
  ['.a.x\\.y', ['z']],
  ['.a.constructor', []],
  ['.a[', []],
])('the path %s finds %j', (path, values) => {
  expect(valuesAt({ a: { b: [{ c: 1 }, { c: 2 }], 'x.y': 'z' } }, path)).toEqual(values);
});

test.each([
  [-5, '<invalid>'],
  [119, '119s'],
  [200, '3m20s'],
  [10_740, '179m'],
  [10_860, '3h1m'],
  [172_800, '2d'],
  [180_000, '2d2h'],
  [800 * 86_400, '2y70d'],
])('an age of %d seconds reads %s', (seconds, text) => {
  expect(ageOf('1970-01-01T00:00:00Z', seconds * 1000)).toBe(text);
});

test('a namespace that was stuck in deletion is loaded with its contents', async () => {
  const metadata = { name: 'shop', deletionTimestamp: '2025-01-01T00:00:00Z' };
  const { request } = await served([
    { ...configMap('a'), metadata: { name: 'a', namespace: 'shop' } },
    { apiVersion: 'v1', kind: 'Namespace', metadata, spec: { finalizers: ['kubernetes'] } },
  ]);
  expect((await request('GET', '/api/v1/namespaces/shop')).body.metadata).toMatchObject(metadata);
  expect(names((await request('GET', '/api/v1/namespaces/shop/configmaps')).body)).toEqual(['a']);
});
