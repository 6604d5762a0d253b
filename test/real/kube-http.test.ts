import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Cluster } from '#cluster';
import { loadObjects, serveCluster, type ClusterServer } from '#kube-http';
import { startRealCluster, type RealCluster, type RequestOptions } from '#real-cluster';
import {
  clientOf,
  CONFIG_MAPS,
  configMap,
  CRDS,
  deployment,
  DEPLOYMENTS,
  eventually,
  TABLE,
  widget,
  widgetCrd,
  WIDGETS,
} from '../kube-http/support.js';

let real: RealCluster;
let ours: ClusterServer;

beforeAll(async () => {
  const cluster = new Cluster({ nowMs: Date.now, seed: 1 });
  loadObjects(cluster, []);
  [real, ours] = await Promise.all([startRealCluster(), serveCluster(cluster)]);
  await both('POST', CRDS, widgetCrd);
  await eventually(async () => expect((await real.request('GET', WIDGETS)).status).toBe(200));
}, 240_000);

afterAll(() => Promise.all([real?.stop(), ours?.close()]));

type Request = [method: string, path: string, body?: unknown, options?: RequestOptions];
const both = (...request: Request) => Promise.all([clientOf(ours).request(...request), real.request(...request)]);

const VARYING = new Set([
  'uid',
  'resourceVersion',
  'creationTimestamp',
  'deletionTimestamp',
  'managedFields',
  'continue',
  'description',
  'storageVersionHash',
]);

/** An answer without what differs between any two servers. The real one leaves the type out of a built-in List's items. */
function essence({ status, headers, body }: Awaited<ReturnType<RealCluster['request']>>) {
  if (status >= 400)
    return { status, reason: body.reason, fields: body.details?.causes?.map(({ field }: { field?: string }) => field) };
  const stable = JSON.parse(
    JSON.stringify(body, (key, value) => (VARYING.has(key) ? undefined : (value ?? undefined))),
  );
  for (const item of stable.items ?? []) item.kind = item.apiVersion = undefined;
  return { status, warning: headers.warning, body: stable };
}

const APPLY = { contentType: 'application/apply-patch+yaml' };
const STRATEGIC = { contentType: 'application/strategic-merge-patch+json' };
const JSON_PATCH = { contentType: 'application/json-patch+json' };
const accepting = (accept: string) => ({ headers: { accept } });
const EVENTS = '/apis/events.k8s.io/v1/namespaces/default/events';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/default/leases';
const PODS = '/api/v1/namespaces/default/pods';
const scale = (name: string, replicas: number) => ({
  apiVersion: 'autoscaling/v1',
  kind: 'Scale',
  metadata: { name },
  spec: { replicas },
});

const stories: Record<string, Request[]> = {
  'create, read, list and delete': [
    ['POST', CONFIG_MAPS, configMap('a', { set: 'one' })],
    ['POST', CONFIG_MAPS, 'metadata: {name: b, labels: {set: one}}', { contentType: 'application/yaml' }],
    ['POST', `${CONFIG_MAPS}?dryRun=All`, configMap('c', { set: 'one' })],
    ['GET', `${CONFIG_MAPS}/c`],
    ['GET', `${CONFIG_MAPS}?limit=1`],
    ['GET', `${CONFIG_MAPS}?fieldSelector=metadata.name%3Db`],
    [
      'GET',
      '/api/v1/configmaps?labelSelector=set',
      undefined,
      accepting('application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1'),
    ],
    ['GET', `${CONFIG_MAPS}/a`, undefined, accepting('application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1')],
    ['DELETE', `${CONFIG_MAPS}/a`, { preconditions: { uid: 'other' } }],
    ['DELETE', `${CONFIG_MAPS}/a`, { dryRun: ['All'] }],
    ['DELETE', `${CONFIG_MAPS}/a`],
    ['DELETE', `${CONFIG_MAPS}?labelSelector=set%3Done`],
    ['GET', CONFIG_MAPS],
  ],
  'requests that are refused': [
    ['POST', CONFIG_MAPS, configMap('r')],
    ['PUT', `${CONFIG_MAPS}/r`, configMap('other')],
    ['PUT', `${CONFIG_MAPS}/r`, { metadata: { name: 'r', namespace: 'other' } }],
    ['PUT', `${CONFIG_MAPS}/absent`, configMap('absent')],
    ['POST', `${CONFIG_MAPS}/r`, configMap('r')],
    ['POST', '/api/v1/configmaps', configMap('r')],
    ['POST', `${CONFIG_MAPS}?dryRun=some`, configMap('s')],
    ['PATCH', `${CONFIG_MAPS}/r`, {}, { contentType: 'application/json' }],
    ['PATCH', `${CONFIG_MAPS}/r`, configMap('r'), APPLY],
    ['PATCH', `${CONFIG_MAPS}/r?force=true`, {}],
    ['PATCH', `${CONFIG_MAPS}/r`, [{ op: 'test', path: '/metadata/name', value: 'x' }], JSON_PATCH],
    ['DELETE', `${CONFIG_MAPS}/r?propagationPolicy=Sideways`],
    ['DELETE', '/api/v1/namespaces'],
    ['GET', `${CONFIG_MAPS}/r/status`],
    ['GET', '/api/v1/nothings'],
    ['GET', `${CONFIG_MAPS}/r`, undefined, accepting('text/html')],
    ...[
      'continue=x',
      'resourceVersion=x',
      'resourceVersion=99999999',
      'resourceVersionMatch=Exact',
      'labelSelector=a%20b',
      'fieldSelector=a%3Db',
    ]
      .concat(
        'sendInitialEvents=true',
        'watch=1&sendInitialEvents=true',
        'watch=1&resourceVersionMatch=NotOlderThan',
        'watch=1&fieldSelector=a%3Db',
      )
      .map((query): Request => ['GET', `${CONFIG_MAPS}?${query}`]),
  ],
  'unknown fields': [
    ['POST', CONFIG_MAPS, { ...configMap('u'), extra: 1 }],
    ['POST', `${CONFIG_MAPS}?fieldValidation=Strict`, { metadata: { name: 'v', extra: 1 } }],
    ['PUT', `${CONFIG_MAPS}/u?fieldValidation=Ignore`, { ...configMap('u'), extra: 1 }],
    ['PATCH', `${CONFIG_MAPS}/u?fieldValidation=Strict`, { extra: 1 }],
    ['PATCH', `${CONFIG_MAPS}/u?fieldValidation=Strict`, { extra: null }],
    ['POST', WIDGETS, widget('u', { size: 1, colour: 'red' })],
    ['POST', `${WIDGETS}?fieldValidation=Strict`, widget('v', { colour: 'red' })],
    ['POST', `${WIDGETS}?fieldValidation=Strict`, { ...widget('v'), status: { anything: 1 } }],
  ],
  'patches and apply': [
    ['PATCH', `${DEPLOYMENTS}/p?fieldManager=one`, deployment('p'), APPLY],
    ['PATCH', `${DEPLOYMENTS}/p?fieldManager=two`, deployment('p', 3), APPLY],
    ['PATCH', `${DEPLOYMENTS}/p?fieldManager=two&force=true`, deployment('p', 3), APPLY],
    [
      'PATCH',
      `${DEPLOYMENTS}/p`,
      { spec: { template: { spec: { containers: [{ name: 'app', image: 'app:2' }] } } } },
      STRATEGIC,
    ],
    ['PATCH', `${DEPLOYMENTS}/p/status`, { status: { replicas: 1 }, spec: { replicas: 9 } }],
    ['POST', WIDGETS, widget('p')],
    ['PATCH', `${WIDGETS}/p`, {}, STRATEGIC],
    ['GET', `${WIDGETS.replace('v1', 'v1beta1')}/p`],
    ['DELETE', `${WIDGETS}/p`],
  ],
  scale: [
    ['POST', DEPLOYMENTS, deployment('s')],
    ['GET', `${DEPLOYMENTS}/s/scale`],
    ['PUT', `${DEPLOYMENTS}/s/scale`, scale('s', 0)],
    ['PUT', `${DEPLOYMENTS}/s/scale`, scale('s', -1)],
    ['PATCH', `${DEPLOYMENTS}/s/scale`, { spec: { replicas: 5 } }],
    ['GET', `${DEPLOYMENTS}/s`],
    ['POST', WIDGETS, widget('s')],
    ['PATCH', `${WIDGETS}/s/scale`, { spec: { replicas: 7 } }],
    ['GET', `${WIDGETS}/s`],
  ],
  'Events in both groups, Leases and evictions': [
    [
      'POST',
      EVENTS,
      {
        metadata: { name: 'e' },
        eventTime: '2025-01-01T00:00:00.000000Z',
        reportingController: 'a.io/b',
        reportingInstance: 'c',
        action: 'Act',
        reason: 'Why',
        type: 'Normal',
        note: 'text',
        regarding: { kind: 'Pod', namespace: 'default', name: 'p' },
      },
    ],
    ['PATCH', `${EVENTS}/e`, { series: { count: 2, lastObservedTime: '2025-01-01T00:00:01.000000Z' } }, STRATEGIC],
    ['GET', '/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3Dp'],
    ['GET', `${EVENTS}?fieldSelector=regarding.name%3Dp`],
    [
      'PUT',
      `${LEASES}/l`,
      { metadata: { name: 'l' }, spec: { holderIdentity: 'me', renewTime: '2025-01-01T00:00:00.000001Z' } },
    ],
    ['POST', `${PODS}/absent/eviction`, { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'absent' } }],
  ],
};

test.each(Object.keys(stories))('the real server gives the same answers: %s', async (name) => {
  const answers = [];
  for (const request of stories[name]!) {
    answers.push(
      (await both(...request)).map((answer) => ({ request: request.slice(0, 2).join(' '), ...essence(answer) })),
    );
  }
  expect(answers.map(([own]) => own)).toEqual(answers.map(([, theirs]) => theirs));
});

test('discovery says of each served resource what the real server says', async () => {
  const [{ body: own }, { body: theirs }] = await both('GET', '/apis');
  const byName = (a: { name: string }, b: { name: string }) => a.name.localeCompare(b.name);
  expect(own.groups.sort(byName)).toEqual(theirs.groups.sort(byName));
  const groupVersions = own.groups.flatMap(({ versions }: { versions: { groupVersion: string }[] }) => versions);
  for (const path of [
    '/api/v1',
    ...groupVersions.map(({ groupVersion }: { groupVersion: string }) => `/apis/${groupVersion}`),
  ]) {
    const [served, all] = (await both('GET', path)).map((answer) =>
      essence(answer).body.resources.map((resource: { verbs: string[] }) => ({
        ...resource,
        verbs: resource.verbs.sort(),
      })),
    );
    for (const resource of served) expect(all).toContainEqual(resource);
  }
});

const { template, selector } = deployment('t').spec;
const job = { template: { spec: { ...template.spec, restartPolicy: 'Never' } } };
const backend = { service: { name: 't', port: { number: 80 } } };

test.each([
  ['/api/v1', 'configmaps', { data: { a: 'b' } }],
  ['/api/v1', 'secrets', { stringData: { a: 'b' } }],
  [
    '/api/v1',
    'services',
    {
      spec: {
        type: 'LoadBalancer',
        clusterIP: '10.96.0.77',
        selector: { b: 'c', a: 'd' },
        ports: [{ port: 80, nodePort: 30080 }],
      },
    },
  ],
  ['/api/v1', 'pods', { spec: template.spec }],
  [
    '/api/v1',
    'endpoints',
    {
      subsets: [
        {
          addresses: [{ ip: '10.0.0.1' }, { ip: '10.0.0.2' }],
          ports: [
            { name: 'a', port: 1 },
            { name: 'b', port: 2 },
          ],
        },
      ],
    },
  ],
  ['/apis/apps/v1', 'deployments', { spec: { template, selector } }],
  ['/apis/apps/v1', 'replicasets', { spec: { template, selector } }],
  ['/apis/apps/v1', 'statefulsets', { spec: { template, selector } }],
  ['/apis/apps/v1', 'daemonsets', { spec: { template, selector } }],
  ['/apis/batch/v1', 'cronjobs', { spec: { schedule: '* * * * *', jobTemplate: { spec: job } } }],
  [
    '/apis/networking.k8s.io/v1',
    'ingresses',
    { spec: { ingressClassName: 'nginx', defaultBackend: backend, rules: [{ host: 'a.example' }] } },
  ],
  [
    '/apis/discovery.k8s.io/v1',
    'endpointslices',
    { addressType: 'IPv4', endpoints: [{ addresses: ['10.0.0.1'] }], ports: [{ port: 80 }] },
  ],
  ['/apis/example.com/v1', 'widgets', widget('t')],
])('the table of %s %s shows what the real one shows', async (prefix, plural, fields) => {
  const path = `${prefix}/namespaces/default/${plural}`;
  await both('POST', path, { ...fields, metadata: { name: 't' } });
  const [own, theirs] = (await both('GET', `${path}/t`, undefined, TABLE)).map(({ body }) =>
    Object.fromEntries(
      body.columnDefinitions.map(({ name, priority }: { name: string; priority: number }, index: number) => [
        name,
        [priority, name === 'Age' || body.rows[0].cells[index]],
      ]),
    ),
  );
  expect(theirs).toMatchObject(own!);
  expect(Object.keys(theirs!).filter((name) => name in own!)).toEqual(Object.keys(own!));
});
