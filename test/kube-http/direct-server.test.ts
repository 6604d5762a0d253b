import { X509Certificate } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { Cluster, type Change } from '#cluster';
import { readHistory } from '#events';
import { DirectServer, fixedCredentials, loadObjects, type DirectState, type ResponsePart } from '#kube-http';
import { encodeProtobuf, hasProtobufForm } from '../../dist/libs/kube-http/protobuf-encoder.js';
import { decodeProtobuf } from '../../dist/libs/kube-http/protobuf.js';
import { exampleLog } from '../support/cli.js';
import { CONFIG_MAPS, configMap, deployment, names } from './support.js';

function clusterOf(...objects: Parameters<typeof loadObjects>[1]) {
  const cluster = new Cluster({ nowMs: () => 0, seed: 1 });
  loadObjects(cluster, objects);
  return cluster;
}

function serve(cluster: Cluster, saved?: DirectState) {
  const parts: ResponsePart[] = [];
  const server = new DirectServer(cluster, { nowMs: () => 0, token: 't', deliver: (part) => parts.push(part) }, saved);
  let id = 0;
  /** What has been delivered since the last call. */
  const received = () => parts.splice(0).flatMap(({ body }) => (body.length > 0 ? JSON.parse(body.toString()) : []));
  async function get(query: string) {
    await server.request({
      id: ++id,
      method: 'GET',
      url: `${CONFIG_MAPS}?${query}`,
      headers: {},
      body: Buffer.alloc(0),
    });
    return received()[0];
  }
  const events = () => received().map(({ type, object }) => `${type} ${object.metadata.name}`);
  return { server, get, events };
}

test('a saved watch and a paged List go on in each fork, and the forks do not meet', async () => {
  const cluster = clusterOf(configMap('a'), configMap('b'));
  const original = serve(cluster);
  const { metadata } = await original.get('limit=1');
  await original.get(`watch=true&labelSelector=app&resourceVersion=${metadata.resourceVersion}`);
  const saved = original.server.save();

  for (const name of ['c', 'd']) {
    const fork = cluster.fork();
    const resumed = serve(fork, saved);
    fork.create(configMap(name, { app: 'x' }));
    fork.create(configMap('unlabelled'));
    expect(resumed.events()).toEqual([`ADDED ${name}`]);
    expect(names(await resumed.get(`limit=1&continue=${metadata.continue}`))).toEqual(['b']);
  }
  expect(original.events()).toEqual([]);
});

test('a server that lags lists an earlier state only for a client that allows it, and then catches up', async () => {
  const cluster = clusterOf(configMap('old'));
  const changes: Change[] = [];
  cluster.onChange = (change) => changes.push(change);
  cluster.delete(configMap('old'), configMap('old').metadata);
  cluster.create(configMap('new'));
  const { server, get, events } = serve(cluster);
  server.lagBehind(changes);

  expect(names(await get(''))).toEqual(['new']);
  expect(await get('watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan')).toMatchObject({ code: 422 });
  const stale = await get('resourceVersion=0');
  expect(names(stale)).toEqual(['old']);
  await get(`watch=true&resourceVersion=${stale.metadata.resourceVersion}`);
  server.release();
  expect(events()).toEqual(['DELETED old', 'ADDED new']);
});

test('a cancelled watch and a closed server deliver nothing', async () => {
  const cluster = clusterOf();
  const { server, get, events } = serve(cluster);
  await get('watch=true');
  await get('watch=true');
  server.cancel(1);
  cluster.create(configMap('a'));
  expect(events()).toEqual(['ADDED a']);
  server.close();
  cluster.create(configMap('b'));
  expect(events()).toEqual([]);
  expect(cluster.onChange).toBeUndefined();
});

/** Protobuf cannot tell these from a field that is absent. */
const withoutEmpties = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value), (_, field) =>
    !field || (typeof field === 'object' && Object.keys(field).length === 0) ? undefined : field,
  );

test('every built-in object of the example logs comes back from protobuf as it was', async () => {
  const logs = readdirSync(exampleLog('')).filter((name) => name.endsWith('.audit.jsonl'));
  const states = await Promise.all(logs.map(async (name) => (await readHistory([exampleLog(name)])).state({})));
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { namespace: 'default', name: 'é' } };
  const large = { ...deployment('large', 2 ** 31 - 1), status: { replicas: -1, observedGeneration: 2 ** 40 } };
  const cluster = clusterOf(...states.flat(), large, { ...lease, spec: { renewTime: '2026-01-02T03:04:05.000678Z' } });
  const objects = cluster.all().filter(hasProtobufForm).map(cluster.withManagedFields);

  expect(new Set(objects.map(({ kind }) => kind)).size).toBeGreaterThan(8);
  for (const object of objects)
    expect(withoutEmpties(decodeProtobuf(encodeProtobuf(object)))).toEqual(withoutEmpties(object));
});

test('the fixed credentials are the same each time, and their certificate is signed by their authority', () => {
  const { caPem, certPem } = fixedCredentials();
  expect(fixedCredentials()).toEqual(fixedCredentials());
  expect(new X509Certificate(certPem).verify(new X509Certificate(caPem).publicKey)).toBe(true);
});
