import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { type KubeObject, objectId } from '#kube';
import { kubeBinary, type RealCluster, startRealCluster } from '#real-cluster';
import { allPages, liveLog } from '../../server/audit.js';
import { eventually } from '../../server/database.js';
import { scratchFolder } from '../../support/cli.js';
import { startServer, type TestServer } from '../../support/server.js';

const TOKEN = 'webhook-token';
const env = { RELIST_TOKEN: TOKEN };
const folder = scratchFolder();
const dataFolder = join(folder, 'data');
let server: TestServer;
let cluster: RealCluster;
let id: string;

function saved(name: string, content: object): string {
  writeFileSync(join(folder, name), JSON.stringify(content));
  return join(folder, name);
}

beforeAll(async () => {
  server = await startServer({ dataFolder, env });
  id = await liveLog(server);
  // client-go sends a kubeconfig's token only over HTTPS, but a URL's password always.
  const url = `${server.url.replace('//', `//relist:${TOKEN}@`)}/api/v1/logs/${id}/events`;
  const webhook = saved('webhook.json', {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'relist', cluster: { server: url } }],
    contexts: [{ name: 'relist', context: { cluster: 'relist' } }],
    'current-context': 'relist',
  });
  const policy = saved('policy.json', {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    rules: [{ level: 'RequestResponse' }],
  });
  cluster = await startRealCluster({
    apiserverFlags: [
      `--audit-policy-file=${policy}`,
      `--audit-webhook-config-file=${webhook}`,
      '--audit-webhook-batch-max-wait=200ms',
      '--audit-webhook-initial-backoff=5s',
    ],
  });
});

afterAll(async () => {
  await cluster?.stop();
  await server.stop();
  rmSync(folder, { recursive: true });
});

function kubectl(command: string, ...rest: string[]): string {
  const common = ['--kubeconfig', cluster.kubeconfigPath, '--cache-dir', join(folder, 'cache'), '--namespace', 'shop'];
  return execFileSync(kubeBinary('kubectl'), [...common, ...command.split(' '), ...rest], { encoding: 'utf8' });
}

async function expectStateOfKubectl(marker: string) {
  const rebuilt = () => allPages(server, `logs/${id}/state?namespace=shop`);
  const byId = (objects: KubeObject[]) => Object.fromEntries(objects.map((object) => [objectId(object), object]));
  const kinds = 'configmaps,services,serviceaccounts,pods,deployments,ingresses';
  const { items } = JSON.parse(kubectl(`get ${kinds} -o json --show-managed-fields`));
  const version = items.find(({ metadata }: KubeObject) => metadata.name === marker).metadata.resourceVersion;
  await eventually(
    async () => (await rebuilt()).some(({ metadata }) => metadata.resourceVersion === version),
    'the last write arrives',
  );
  const expected = byId(items);
  // Batches that were retried may still be on their way.
  await eventually(async () => (await rebuilt()).length === items.length, 'every batch arrives').catch(() => {});
  expect(byId(await rebuilt())).toEqual(expected);
}

test('the state rebuilt from a real kube-apiserver is what kubectl gets', async () => {
  kubectl('create namespace shop');
  kubectl('create service clusterip web --tcp=80:8080');
  kubectl('create deployment web --image=web:1');
  kubectl('create ingress web --rule=shop.example.com/=web:80');
  kubectl('scale deployment web --replicas=3');
  kubectl('set image deployment/web web=web:2');
  kubectl('patch deployment web --subresource=status --type=merge -p {"status":{"replicas":3}}');
  kubectl('create configmap unreal --dry-run=server');
  for (const name of ['plain', 'held', 'released']) kubectl(`create configmap ${name} --from-literal=a=1`);
  for (const name of ['held', 'released'])
    kubectl(`patch configmap ${name} -p {"metadata":{"finalizers":["example.com/hold"]}}`);
  kubectl('delete configmap plain held released --wait=false');
  kubectl('patch configmap released --type=merge -p {"metadata":{"finalizers":null}}');
  const core = '/api/v1/namespaces/shop';
  for (const name of ['swept', 'swept-but-held']) kubectl(`create configmap ${name}`);
  kubectl('label configmap swept swept-but-held sweep=yes');
  kubectl('patch configmap swept-but-held -p {"metadata":{"finalizers":["example.com/hold"]}}');
  kubectl(`delete --raw ${core}/configmaps?labelSelector=sweep`);
  kubectl('label configmap swept-but-held still=here');
  kubectl('create serviceaccount default');
  kubectl('run evicted --image=web:1 --overrides={"spec":{"nodeName":"node-1"}}');
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'evicted' } };
  kubectl(`create --raw ${core}/pods/evicted/eviction -f`, saved('eviction.json', eviction));
  kubectl('label pod evicted still=here');
  kubectl('delete service web');
  kubectl('create service clusterip web --tcp=81:8081');
  kubectl('create configmap first-marker');
  await expectStateOfKubectl('first-marker');
});

test('writes made while Relist was down arrive when it is back', async () => {
  await server.kill();
  kubectl('create configmap during-outage');
  server = await startServer({ dataFolder, env, args: ['--port', new URL(server.url).port] });
  await expectStateOfKubectl('during-outage');
});
