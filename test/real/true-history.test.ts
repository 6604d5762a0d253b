import { execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { groupKind, kubeconfigText, objectId, type KubeObject } from '#kube';
import { kubeBinary, startRealCluster, type RealCluster } from '#real-cluster';
import { definition } from '../cluster/objects.js';
import { allPages } from '../server/audit.js';
import { root, scratchFolder } from '../support/cli.js';
import { startServer, type TestServer } from '../support/server.js';

const folder = scratchFolder();
let server: TestServer;
let cluster: RealCluster;
let log: string;

beforeAll(async () => {
  server = await startServer();
  log = `logs/${(await server.post('logs?name=live&live=true')).body.id}`;
  const webhook = join(folder, 'webhook');
  writeFileSync(webhook, kubeconfigText({ url: `${server.url}/api/v1/${log}/events`, token: '', caPem: '' }));
  cluster = await startRealCluster({
    controllers: ['garbagecollector', 'namespace', 'deployment', 'replicaset', 'serviceaccount'],
    apiserverFlags: [
      `--audit-policy-file=${join(root, 'examples/audit-policy.yaml')}`,
      `--audit-webhook-config-file=${webhook}`,
      '--audit-webhook-batch-max-wait=200ms',
    ],
  });
}, 180_000);

afterAll(async () => {
  await cluster?.stop();
  await server?.stop();
  rmSync(folder, { recursive: true });
});

async function kubectl(command: string, ...objects: object[]): Promise<string> {
  const args = ['--kubeconfig', cluster.kubeconfigPath, '--cache-dir', join(folder, 'cache'), ...command.split(' ')];
  const running = promisify(execFile)(kubeBinary('kubectl'), args, { maxBuffer: 2 ** 28 });
  running.child.stdin!.end(
    objects.length > 0 ? JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }) : undefined,
  );
  return (await running).stdout;
}

async function eventually(check: () => Promise<void>): Promise<void> {
  for (const deadlineMs = Date.now() + 40_000; ; await sleep(500)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadlineMs) throw error;
    }
  }
}

const object = (apiVersion: string, kind: string, key: string, fields = {}, metadata = {}) => {
  const [name, namespace] = key.split('/').reverse();
  return { apiVersion, kind, metadata: { name, namespace, ...metadata }, ...fields };
};
const containers = [{ name: 'app', image: 'example.com/app:1' }];
const pod = (key: string, nodeName?: string, metadata = {}) =>
  object('v1', 'Pod', key, { spec: { containers, nodeName } }, metadata);
const configMap = (key: string, data = {}, metadata = {}) => object('v1', 'ConfigMap', key, { data }, metadata);
const oven = (key: string, metadata = {}) => object('example.com/v1', 'Oven', key, {}, metadata);
const deployment = (key: string, replicas: number) => {
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers } };
  return object('apps/v1', 'Deployment', key, { spec: { replicas, selector: { matchLabels: labels }, template } });
};
const held = { finalizers: ['example.com/hold'] };
const apply = (manager: string, ...objects: object[]) =>
  kubectl(`apply --server-side --field-manager=${manager} -f -`, ...objects);
const release = (what: string) => kubectl(`patch ${what} --type=merge -p {"metadata":{"finalizers":null}}`);

async function evict(name: string) {
  const eviction = object('policy/v1', 'Eviction', `shop/${name}`);
  expect((await cluster.request('POST', `/api/v1/namespaces/shop/pods/${name}/eviction`, eviction)).status).toBe(201);
}

/** Events are kept apart, Leases are not logged, and a ComponentStatus is not stored. */
const NOT_HISTORY = /^(events|leases|componentstatuses)\b/;

async function everyObject(): Promise<KubeObject[]> {
  const resources = (await kubectl('api-resources --verbs=list -o name')).trim().split('\n');
  const kinds = resources.filter((resource) => !NOT_HISTORY.test(resource));
  return JSON.parse(await kubectl(`get ${kinds.join()} -A -o json --show-managed-fields`)).items;
}

/** An eviction's answer has no Pod, so the log cannot tell its new resourceVersion, or the very second. */
function withoutEvictionsTraces(evicted: KubeObject) {
  const { resourceVersion, managedFields, deletionTimestamp, ...metadata } = evicted.metadata;
  const conditions = evicted.status.conditions.map(({ type, status, reason }: KubeObject) => ({
    type,
    status,
    reason,
  }));
  const has = [resourceVersion, managedFields, deletionTimestamp].map(Boolean);
  return { ...evicted, metadata, has, status: { ...evicted.status, conditions } };
}

const byId = (objects: KubeObject[]) =>
  Object.fromEntries(
    objects.map((one) => [objectId(one), one.metadata.name === 'on-dead-node' ? withoutEvictionsTraces(one) : one]),
  );

test("after deletions of every sort, evictions and server-side applies, Relist's state is the cluster's", async () => {
  await apply('setup', object('v1', 'Namespace', 'shop'), object('v1', 'Namespace', 'doomed'), definition('Oven', {}));
  await kubectl('wait --for=condition=Established crd/ovens.example.com');
  await apply(
    'setup',
    ...[oven('shop/plain'), oven('shop/held', held), oven('default/elsewhere')],
    ...[deployment('shop/web', 1), deployment('doomed/web', 2), pod('doomed/running', 'n1'), configMap('doomed/a')],
    ...['a', 'b'].map((name) => configMap(`shop/batch-${name}`, {}, { labels: { batch: 'x' } })),
    ...[
      pod('shop/unscheduled'),
      pod('shop/on-live-node', 'n1'),
      pod('shop/on-dead-node', 'n2'),
      pod('shop/held', 'n1', held),
    ],
  );
  // As a kubelet would, once the containers have stopped.
  const confirmStopped = (pods: string) => kubectl(`delete pod ${pods} --grace-period=0 --force --wait=false`);

  await apply('ann', configMap('shop/shared', { a: '1', b: '2' }));
  await apply('bob', configMap('shop/shared', { c: '3' }));
  await apply('ann', configMap('shop/shared', { a: '9' }));
  await apply('setup', deployment('shop/web', 2));

  for (const name of ['unscheduled', 'on-live-node', 'on-dead-node', 'held']) await evict(name);
  await confirmStopped('-n shop on-live-node held');
  await release('-n shop pod/held');

  await kubectl('delete --raw /api/v1/namespaces/shop/configmaps?labelSelector=batch%3Dx');

  await kubectl('delete crd ovens.example.com --wait=false');
  await kubectl('wait -n shop --for=jsonpath={.metadata.deletionTimestamp} oven/held');
  await release('-n shop oven/held');
  await kubectl('wait --for=delete crd/ovens.example.com --timeout=60s');

  await kubectl('delete namespace doomed --wait=false');
  await kubectl('wait -n doomed --for=jsonpath={.metadata.deletionTimestamp} pod/running --timeout=60s');
  await confirmStopped('-n doomed running');
  await kubectl('wait --for=delete namespace/doomed --timeout=60s');

  let state: KubeObject[] = [];
  await eventually(async () => {
    state = await allPages<KubeObject>(server, `${log}/state?limit=1000`);
    expect(byId(state)).toEqual(byId(await everyObject()));
  });
  const inShop = state.filter(({ metadata }) => metadata.namespace === 'shop').map(groupKind);
  expect(inShop).toEqual(['ConfigMap', 'Deployment.apps', 'Pod', 'Pod', 'Pod', 'ReplicaSet.apps', 'ServiceAccount']);
  expect((await server.get(log)).body).toMatchObject({ findings: [], warnings: [] });
  const { kubernetesEvents } = (await server.get(`${log}/events?kind=deploy&namespace=shop&name=web`)).body;
  expect(kubernetesEvents).toContainEqual(
    expect.objectContaining({ reason: 'ScalingReplicaSet', source: 'deployment-controller' }),
  );
}, 240_000);
