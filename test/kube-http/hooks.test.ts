import { once } from 'node:events';
import { get } from 'node:https';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import type { ApiCall, ApiOutcome } from '#kube-http';
import { scratchFolder } from '../support/cli.js';
import { CONFIG_MAPS, configMap, names, served } from './support.js';

test('each call is seen with its body, its outcome and what it changed', async () => {
  const seen: [ApiCall, ApiOutcome][] = [];
  const { request } = await served([], { hooks: { onCall: (...call) => void seen.push(call) } });
  const headers = { 'user-agent': 'manager/v0.0.0 (linux/amd64)' };
  await request('POST', CONFIG_MAPS, configMap('a'), { headers });
  await request('POST', CONFIG_MAPS, configMap('a'));
  await request('PATCH', `${CONFIG_MAPS}/a`, {});
  expect(seen).toMatchObject([
    [
      {
        verb: 'create',
        kind: 'ConfigMap',
        namespace: 'default',
        name: 'a',
        manager: 'manager',
        body: { kind: 'ConfigMap' },
      },
      { code: 201, changes: [{ id: 'ConfigMap/default/a' }] },
    ],
    [{ verb: 'create' }, { code: 409, error: { reason: 'AlreadyExists' }, changes: [] }],
    [{ verb: 'patch' }, { code: 200, changes: [] }],
  ]);
});

test.each([
  ['before', []],
  ['after', ['a']],
] as const)('a call that fails %s it takes effect leaves %j', async (when, left) => {
  const { request } = await served([], {
    hooks: { intercept: ({ verb }) => (verb === 'create' ? { when } : undefined) },
  });
  expect((await request('POST', CONFIG_MAPS, configMap('a'))).body).toMatchObject({
    code: 500,
    reason: 'InternalError',
  });
  expect(names((await request('GET', CONFIG_MAPS)).body)).toEqual(left);
});

test('a held call counts as in flight, and sees what landed meanwhile', async () => {
  const { cluster, server, request } = await served();
  let inFlight;
  server.hooks = {
    async intercept() {
      await new Promise(setImmediate);
      inFlight = server.activity().inFlight;
      cluster.create(configMap('late'));
      return undefined;
    },
  };
  expect(names((await request('GET', CONFIG_MAPS)).body)).toEqual(['late']);
  expect([inFlight, server.activity().inFlight]).toEqual([1, 0]);
});

test('a chosen order holds across pages, and for initial watch events', async () => {
  const objects = ['a', 'b', 'c'].map((name) => configMap(name));
  const { request, watch } = await served(objects, { hooks: { orderList: (items) => items.reverse() } });
  const first = (await request('GET', `${CONFIG_MAPS}?limit=2`)).body;
  const second = (await request('GET', `${CONFIG_MAPS}?limit=2&continue=${first.metadata.continue}`)).body;
  expect([names(first), names(second)]).toEqual([['c', 'b'], ['a']]);
  expect(await (await watch(CONFIG_MAPS)).take(3)).toEqual(['ADDED c', 'ADDED b', 'ADDED a']);
});

test('a delayed event holds back its own kind and no other', async () => {
  const { cluster, server, watch } = await served([], {
    hooks: { watchDelayMs: (_kind, { id }) => (id.endsWith('/held') ? Infinity : id.endsWith('/slow') ? 20 : 0) },
  });
  const [configMaps, secrets] = [await watch(CONFIG_MAPS), await watch('/api/v1/secrets')];
  for (const name of ['held', 'quick']) cluster.create(configMap(name));
  cluster.create({ ...configMap('slow'), kind: 'Secret' });
  await server.flushed();
  expect(server.activity()).toMatchObject({
    pendingWatchEvents: 0,
    watches: [{ kind: 'ConfigMap' }, { kind: 'Secret' }],
  });
  expect(await secrets.take(1)).toEqual(['ADDED slow']);
  server.releaseWatchEvents('ConfigMap');
  expect(await configMaps.take(2)).toEqual(['ADDED held', 'ADDED quick']);
});

test('a watch that starts after a delayed event is not sent it as well', async () => {
  const { cluster, server, watch } = await served([], { hooks: { watchDelayMs: () => Infinity } });
  cluster.create(configMap('a'));
  const stream = await watch(CONFIG_MAPS);
  cluster.create(configMap('b'));
  server.releaseWatchEvents();
  expect(await stream.take(2)).toEqual(['ADDED a', 'ADDED b']);
});

test('expiring the watches makes their clients list again', async () => {
  const { server, watch } = await served();
  const stream = await watch(CONFIG_MAPS);
  server.closeWatches({ expire: true });
  expect(await stream.next()).toMatchObject({ type: 'ERROR', object: { code: 410 } });
  expect(server.activity().watches).toEqual([]);
});

test('renewing a Lease is not activity', async () => {
  const { server, request } = await served();
  const created = await request('POST', '/apis/coordination.k8s.io/v1/namespaces/default/leases', {
    metadata: { name: 'leader' },
  });
  expect([created.status, server.activity()]).toMatchObject([201, { requests: 1, lastRequestAtMs: 0 }]);
  await request('GET', CONFIG_MAPS);
  expect(server.activity().lastRequestAtMs).toBeGreaterThan(0);
});

test('a request for a kind that is not served is reported', async () => {
  const paths: string[] = [];
  const { request } = await served([], { hooks: { onUnserved: (_method, path) => void paths.push(path) } });
  await request('GET', '/apis/example.com/v1/widgets?limit=500');
  expect(paths).toEqual(['/apis/example.com/v1/widgets']);
});

test('the same API answers on a Unix socket', async () => {
  const socketPath = join(scratchFolder(), 'api.sock');
  const { server } = await served([], { socketPath });
  const headers = { authorization: `Bearer ${server.token}` };
  const [response] = await once(
    get({ socketPath, path: CONFIG_MAPS, ca: server.caPem, headers, agent: false }),
    'response',
  );
  expect(response.resume().statusCode).toBe(200);
});
