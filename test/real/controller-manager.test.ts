import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import type { KubeObject } from '#kube';
import { GuardedProcess } from '#processes';
import { kubeBinary, startRealCluster, type RealCluster } from '#real-cluster';
import { deployment, DEPLOYMENTS, eventually, served } from '../kube-http/support.js';
import { scratchFolder } from '../support/cli.js';

type Api = Pick<RealCluster, 'request'>;

const CONTROLLERS = ['deployment', 'replicaset', 'endpointslice'];
const CORE = '/api/v1/namespaces/default';
const KINDS = [
  DEPLOYMENTS,
  DEPLOYMENTS.replace('deployments', 'replicasets'),
  `${CORE}/pods`,
  '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices',
];
const VARYING = /^(uid|resourceVersion|managedFields|.*Time(stamp)?|.*trigger-time|generation|observedGeneration)$/;

const itemsOf = async ({ request }: Api, path: string): Promise<KubeObject[]> =>
  (await request('GET', path)).body.items;

/** All that the controllers made, without times, versions and random suffixes. */
async function madeObjects(api: Api) {
  const objects = (await Promise.all(KINDS.map((path) => itemsOf(api, path)))).flat();
  const generated = objects.flatMap(({ metadata }) => (metadata.generateName ? [metadata] : []));
  const texts = objects.map((object) =>
    JSON.stringify({ ...object, apiVersion: undefined, kind: undefined }, (key, value) => {
      if (VARYING.test(key)) return undefined;
      if (Array.isArray(value) && (key === 'endpoints' || key === 'conditions'))
        return value.toSorted((a: KubeObject, b: KubeObject) =>
          `${a.type ?? a.addresses}`.localeCompare(`${b.type ?? b.addresses}`),
        );
      return generated.find(({ name }) => name === value)?.generateName ?? value ?? undefined;
    }),
  );
  const order = ({ metadata, status }: KubeObject) => `${metadata.name} ${status?.podIP}`;
  return texts.map((text) => JSON.parse(text)).sort((a, b) => order(a).localeCompare(order(b)));
}

/** Plays the kubelet until the Deployment has rolled out and its Pods are in the EndpointSlice. */
function rolledOut(api: Api, replicas: number, firstAddress: number) {
  let next = firstAddress;
  return eventually(async () => {
    for (const { metadata, status } of await itemsOf(api, `${CORE}/pods`)) {
      if (status.podIP) continue;
      const ip = `10.0.0.${next++}`;
      const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: '2025-01-01T00:00:00Z' }];
      await api.request('PATCH', `${CORE}/pods/${metadata.name}/status`, {
        status: { phase: 'Running', podIP: ip, podIPs: [{ ip }], conditions },
      });
    }
    const { metadata, status } = (await api.request('GET', `${DEPLOYMENTS}/web`)).body;
    expect(status).toMatchObject({
      observedGeneration: metadata.generation,
      replicas,
      updatedReplicas: replicas,
      availableReplicas: replicas,
    });
    expect(await itemsOf(api, `${CORE}/pods`)).toHaveLength(replicas);
  });
}

async function createAndRollOut(api: Api) {
  const ports = [{ name: 'http', port: 80, targetPort: 'http' }];
  // An endpoint is listed only if its Pod's Node exists, unless the Service publishes all addresses.
  await api.request('POST', `${CORE}/services`, {
    metadata: { name: 'web' },
    spec: { selector: { app: 'web' }, ports, publishNotReadyAddresses: true },
  });
  await api.request('POST', DEPLOYMENTS, deployment('web'));
  await rolledOut(api, 2, 1);
  const containers = [{ name: 'app', image: 'app:2' }];
  await api.request(
    'PATCH',
    `${DEPLOYMENTS}/web`,
    { spec: { template: { spec: { containers } } } },
    { contentType: 'application/strategic-merge-patch+json' },
  );
  await rolledOut(api, 2, 11);
  await api.request('PATCH', `${DEPLOYMENTS}/web/scale`, { spec: { replicas: 3 } });
  await rolledOut(api, 3, 21);
}

test('kube-controller-manager makes the same objects here as on a real cluster', async () => {
  const ours = await served();
  const refusals: string[] = [];
  const listed = new Set<string>();
  ours.server.hooks.onCall = ({ verb, kind, userAgent }, { code, error }) => {
    if (verb === 'list' && userAgent.includes('shared-informers')) listed.add(kind);
    if (error && code !== 404 && code !== 409) refusals.push(`${verb} ${kind}: ${error.message}`);
  };
  const kubeconfig = join(scratchFolder(), 'kubeconfig');
  writeFileSync(kubeconfig, ours.server.kubeconfig);
  const real = await startRealCluster({ controllers: CONTROLLERS });
  const flags = [`--kubeconfig=${kubeconfig}`, `--controllers=${CONTROLLERS.join()}`, '--secure-port=0'];
  // Its informers then start from `sendInitialEvents` rather than from a List.
  flags.push('--feature-gates=WatchListClient=true');
  const manager = new GuardedProcess(kubeBinary('kube-controller-manager'), flags, { env: {} });
  try {
    await Promise.all([ours, real].map(createAndRollOut));
    await eventually(async () => {
      const made = await madeObjects(ours);
      expect(made).toEqual(await madeObjects(real));
      expect(made.map(({ endpoints }) => endpoints?.length).filter(Boolean)).toEqual([3]);
      expect(made).toHaveLength(7);
    });
    expect([...refusals, ...listed]).toEqual([]);
    expect(await itemsOf(ours, '/apis/coordination.k8s.io/v1/leases')).toHaveLength(1);
  } finally {
    await Promise.all([manager.stop(), real.stop()]);
  }
}, 300_000);
