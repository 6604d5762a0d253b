import { expect, test } from '@jest/globals';
import { CONFIG_MAPS, configMap, served, TABLE } from './support.js';

const INITIAL_EVENTS = 'sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true';

test('a watch with no version starts with the present state, and then follows changes', async () => {
  const { cluster, request, watch } = await served([configMap('a')]);
  const stream = await watch(CONFIG_MAPS);
  await request('PATCH', `${CONFIG_MAPS}/a`, { data: { k: 'v' } });
  cluster.create({ ...configMap('elsewhere'), metadata: { name: 'elsewhere', namespace: 'kube-system' } });
  cluster.create(configMap('b'));
  await request('DELETE', `${CONFIG_MAPS}/a`);
  expect(await stream.take(3)).toEqual(['ADDED a', 'MODIFIED a', 'ADDED b']);
  expect(await stream.next()).toMatchObject({
    type: 'DELETED',
    object: { metadata: { resourceVersion: String(cluster.resourceVersion) }, data: { k: 'v' } },
  });
});

test("a watch from a List's version gets exactly what came after it", async () => {
  const { cluster, request, watch } = await served([configMap('a')]);
  const { resourceVersion } = (await request('GET', CONFIG_MAPS)).body.metadata;
  cluster.create(configMap('b'));
  const stream = await watch(CONFIG_MAPS, `resourceVersion=${resourceVersion}`);
  cluster.create(configMap('c'));
  expect(await stream.take(2)).toEqual(['ADDED b', 'ADDED c']);
});

test('an object is added when it comes to match a selector, and deleted when it stops', async () => {
  const { cluster, watch } = await served([configMap('a')]);
  const stream = await watch(CONFIG_MAPS, 'labelSelector=tier%3Dweb');
  cluster.put(configMap('a', { tier: 'web' }));
  cluster.put(configMap('a', { tier: 'db' }));
  expect(await stream.take(1)).toEqual(['ADDED a']);
  expect(await stream.next()).toMatchObject({ type: 'DELETED', object: { metadata: { labels: { tier: 'web' } } } });
});

test('sendInitialEvents ends the initial state with the bookmark that client-go waits for', async () => {
  const { cluster, watch } = await served([configMap('a'), configMap('b')]);
  const stream = await watch(CONFIG_MAPS, INITIAL_EVENTS);
  expect(await stream.take(2)).toEqual(['ADDED a', 'ADDED b']);
  const metadata = {
    resourceVersion: String(cluster.resourceVersion),
    annotations: { 'k8s.io/initial-events-end': 'true' },
  };
  expect(await stream.next()).toEqual({ type: 'BOOKMARK', object: { apiVersion: 'v1', kind: 'ConfigMap', metadata } });
});

test('a version that the history has dropped gets 410, unless nothing of its kind was dropped', async () => {
  const { cluster, watch } = await served([], { watchHistory: 2 });
  const query = `resourceVersion=${cluster.resourceVersion}`;
  for (const name of ['a', 'b', 'c']) cluster.create(configMap(name));
  const stream = await watch(CONFIG_MAPS, query);
  expect(await stream.next()).toMatchObject({ type: 'ERROR', object: { code: 410, reason: 'Expired' } });
  expect(await stream.next()).toBeUndefined();
  const secrets = await watch('/api/v1/secrets', query);
  cluster.create({ ...configMap('s'), kind: 'Secret' });
  expect(await secrets.take(1)).toEqual(['ADDED s']);
});

test('a bookmark never passes an event that is held back', async () => {
  const hooks = { watchDelayMs: () => Infinity };
  const { cluster, server, watch } = await served([], { hooks, bookmarkIntervalMs: 5 });
  const before = String(cluster.resourceVersion);
  cluster.create(configMap('a'));
  const stream = await watch(CONFIG_MAPS, `allowWatchBookmarks=true&resourceVersion=${before}`);
  expect(await stream.next()).toMatchObject({ type: 'BOOKMARK', object: { metadata: { resourceVersion: before } } });
  server.releaseWatchEvents();
  let event = await stream.next();
  while (event.type === 'BOOKMARK') event = await stream.next();
  expect(event.type).toBe('ADDED');
  expect((await stream.next()).object.metadata.resourceVersion).toBe(String(cluster.resourceVersion));
});

test('a watch ends at its timeout', async () => {
  const { watch } = await served();
  expect(await (await watch(CONFIG_MAPS, 'timeoutSeconds=1')).next()).toBeUndefined();
});

test('a watch sends metadata or table rows when asked', async () => {
  const { watch } = await served([{ ...configMap('a'), data: { k: 'v' } }]);
  const partial = await watch(CONFIG_MAPS, '', {
    accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1',
  });
  expect((await partial.next()).object).toEqual({
    apiVersion: 'meta.k8s.io/v1',
    kind: 'PartialObjectMetadata',
    metadata: expect.objectContaining({ name: 'a' }),
  });
  const table = await watch(CONFIG_MAPS, '', TABLE.headers);
  expect((await table.next()).object.rows[0].cells.slice(0, 2)).toEqual(['a', 1]);
});

test("a watch that asks for a WebSocket gets an empty, finished 200, which makes fabric8's client use HTTP", async () => {
  const { server, request } = await served([configMap('a')]);
  const headers = {
    connection: 'Upgrade',
    upgrade: 'websocket',
    'sec-websocket-key': 'AAAAAAAAAAAAAAAAAAAAAA==',
    'sec-websocket-version': '13',
  };

  const answer = await request('GET', `${CONFIG_MAPS}?watch=true`, undefined, { headers });

  expect(answer).toMatchObject({ status: 200, headers: { 'content-length': '0' } });
  expect(server.activity().watches).toEqual([]);
});
