// What happens on the way, and what no kube-controller-manager does. test/real/stand-ins.test.ts checks where it ends.
import { X509Certificate } from 'node:crypto';
import { formatRef } from '#kube';
import { waitingWorkloads } from '#stand-ins';
import {
  Claim,
  claimSpec,
  DaemonSet,
  Deployment,
  EndpointSlice,
  Job,
  job,
  key,
  namesOf,
  Node,
  Pod,
  pod,
  ReplicaSet,
  Service,
  service,
  StatefulSet,
  statefulSet,
  Theatre,
  withImage,
  workload,
} from './support.js';

const waiting = ({ cluster }: Theatre) => waitingWorkloads(cluster).map(formatRef);
const readiness = ({ status }) => status.conditions?.find(({ type }) => type === 'Ready')?.status;

/** Each Pod's coming, getting ready and going, in order. */
function podStory({ changes }: Theatre): string[] {
  return changes.flatMap(({ kind, before, after }) => {
    if (kind !== 'Pod') return [];
    if (!before || !after) return `${after ? 'made' : 'deleted'} ${(after ?? before)!.metadata.name}`;
    return readiness(after) === 'True' && readiness(before) !== 'True' ? `ready ${after.metadata.name}` : [];
  });
}

/** The fewest ready Pods and the most Pods at any moment. */
function extremes(theatre: Theatre, replicas: number) {
  let [pods, ready] = [replicas, replicas];
  const found = { fewestReady: ready, mostPods: pods };
  for (const { kind, before, after } of theatre.changes) {
    if (kind !== 'Pod') continue;
    pods += Number(Boolean(after)) - Number(Boolean(before));
    ready +=
      Number(after && readiness(after) === 'True' ? 1 : 0) - Number(before && readiness(before) === 'True' ? 1 : 0);
    found.fewestReady = Math.min(found.fewestReady, ready);
    found.mostPods = Math.max(found.mostPods, pods);
  }
  return found;
}

test('nothing is written at once, and everything is ready within ten seconds', () => {
  const theatre = new Theatre();
  const claim = { ...Claim, metadata: key('scratch'), spec: claimSpec('1Gi') };
  const objects = [
    workload(DaemonSet, 'logs'),
    workload(Deployment, 'web'),
    job('migrate'),
    claim,
    pod('bare'),
    statefulSet('db'),
  ];
  for (const object of objects) theatre.cluster.create(object);
  theatre.standIns.runDue();

  expect(theatre.changes).toHaveLength(objects.length);
  expect(waiting(theatre)).toEqual(objects.map(({ kind, metadata }) => `${kind} shop/${metadata.name}`));
  expect(waiting(theatre.run(10_000))).toEqual([]);
  expect(theatre.standIns.nextDueMs).toBeUndefined();
});

test.each([
  ['the default', {}, { fewestReady: 3, mostPods: 5 }],
  ['no Pod unavailable', { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } }, { fewestReady: 4, mostPods: 5 }],
  ['no surge', { rollingUpdate: { maxUnavailable: 2, maxSurge: 0 } }, { fewestReady: 2, mostPods: 4 }],
  ['Recreate', { type: 'Recreate' }, { fewestReady: 0, mostPods: 4 }],
])("a Deployment's rollout keeps to its strategy: %s", (_name, strategy, expected) => {
  const theatre = new Theatre().create(workload(Deployment, 'web', { replicas: 4, strategy }));
  theatre.changes.length = 0;

  theatre.edit(Deployment, 'web', withImage('app:2'));

  expect(extremes(theatre, 4)).toEqual(expected);
  expect(theatre.images()).toEqual(Array(4).fill('app:2'));
  expect(theatre.get(Deployment, 'web')).toMatchObject({
    metadata: { generation: 2 },
    status: { observedGeneration: 2 },
  });
});

test('a new Deployment is available after four seconds', () => {
  const theatre = new Theatre([workload(Deployment, 'web')]);

  expect(waiting(theatre.run(3900))).toEqual(['Deployment shop/web']);
  expect(waiting(theatre.run(200))).toEqual([]);
});

test('a Pod is available only after minReadySeconds', () => {
  const theatre = new Theatre([workload(Deployment, 'web', { minReadySeconds: 60 })]);

  expect(theatre.run(50_000).get(Deployment, 'web').status).toMatchObject({ readyReplicas: 1, unavailableReplicas: 1 });
  expect(theatre.run().get(Deployment, 'web').status).toMatchObject({ availableReplicas: 1 });
});

test("a StatefulSet's Pods come in order, and are replaced and removed in reverse", () => {
  const theatre = new Theatre().create(statefulSet('db', { replicas: 2 }));
  const addresses = () => theatre.list(Pod).map(({ status }) => status.podIP);
  const before = addresses();
  theatre.edit(StatefulSet, 'db', withImage('app:2'));
  expect(new Set([...before, ...addresses()]).size).toBe(4);
  theatre.edit(StatefulSet, 'db', { replicas: 0 });

  expect(podStory(theatre)).toEqual([
    ...['made db-0', 'ready db-0', 'made db-1', 'ready db-1'],
    ...['deleted db-1', 'made db-1', 'ready db-1', 'deleted db-0', 'made db-0', 'ready db-0'],
    ...['deleted db-1', 'deleted db-0'],
  ]);
});

test('a DaemonSet follows the Nodes that suit it, and replaces one Pod at a time', () => {
  const node = (name: string, spec = {}) => ({ ...Node, metadata: { name }, spec });
  const tainted = node('control', { taints: [{ key: 'control-plane', effect: 'NoSchedule' }] });
  const theatre = new Theatre([node('a'), node('b'), tainted]).create(workload(DaemonSet, 'logs'));
  const nodes = () => theatre.list(Pod).map(({ spec }) => spec.nodeName);
  expect(nodes().sort()).toEqual(['a', 'b']);

  theatre.cluster.delete(Node, { name: 'a' });
  theatre.create(node('c'), node('d'));
  expect(nodes().sort()).toEqual(['b', 'c', 'd']);

  theatre.changes.length = 0;
  theatre.edit(DaemonSet, 'logs', withImage('app:2'));
  expect(extremes(theatre, 3)).toEqual({ fewestReady: 2, mostPods: 3 });
});

test('a bare Pod is scheduled by the scheduler and started by the kubelet, on a Node that exists', () => {
  const theatre = new Theatre().create(pod('bare', { initContainers: [{ name: 'init', image: 'init:1' }] }));
  const started = theatre.cluster.withManagedFields(theatre.get(Pod, 'bare'));

  expect(started.status).toMatchObject({
    phase: 'Running',
    podIP: expect.stringMatching(/^10\.\d+\.\d+\.\d+$/),
    initContainerStatuses: [{ state: { terminated: { exitCode: 0 } } }],
    containerStatuses: [{ name: 'app', ready: true }],
  });
  expect(readiness(theatre.cluster.get(Node, { name: started.spec.nodeName })!)).toBe('True');
  expect(started.metadata.managedFields!.map(({ manager }) => manager)).toEqual(
    expect.arrayContaining(['kube-scheduler', 'kubelet']),
  );
});

test('a Pod waits for its scheduling gates and its readiness gates', () => {
  const gates = {
    schedulingGates: [{ name: 'example.com/quota' }],
    readinessGates: [{ conditionType: 'example.com/known' }],
  };
  const theatre = new Theatre().create(pod('gated', gates));
  expect(theatre.get(Pod, 'gated').status.phase).toBe('Pending');

  theatre.edit(Pod, 'gated', { schedulingGates: null });
  expect([theatre.get(Pod, 'gated').status.phase, waiting(theatre)]).toEqual(['Running', ['Pod shop/gated']]);

  const status = { conditions: [{ type: 'example.com/known', status: 'True' }] };
  theatre.cluster.patch(Pod, key('gated'), { status }, { type: 'strategic', subresource: 'status' });
  expect(waiting(theatre.run())).toEqual([]);
});

test('a Pod that someone deletes is replaced under another name', () => {
  const theatre = new Theatre().create(workload(Deployment, 'web'));
  const [first] = namesOf(theatre.list(Pod));

  theatre.cluster.delete(Pod, key(first!));

  expect(namesOf(theatre.run().list(Pod))).toEqual([expect.not.stringMatching(first!)]);
  expect(waiting(theatre)).toEqual([]);
});

test('a Deployment that is deleted and made again has the Pods that it had', () => {
  const theatre = new Theatre().create(workload(Deployment, 'web'));
  const names = namesOf(theatre.list(Pod));

  theatre.cluster.delete(Deployment, key('web'));

  expect(namesOf(theatre.create(workload(Deployment, 'web')).list(Pod))).toEqual(names);
});

test('suspending a Job removes its Pods, and another controller keeps its own Jobs', () => {
  const theatre = new Theatre([job('paused'), job('foreign', { managedBy: 'example.com/queue' })]).run(1000);
  expect(theatre.list(Pod)).toHaveLength(1);

  theatre.edit(Job, 'paused', { suspend: true });

  expect([theatre.list(Pod), waiting(theatre)]).toEqual([[], ['Job shop/foreign']]);
});

test('a claim is bound, and grows', () => {
  const theatre = new Theatre().create({ ...Claim, metadata: key('data'), spec: claimSpec('1Gi') });
  expect(theatre.get(Claim, 'data')).toMatchObject({
    spec: { volumeName: expect.stringMatching(/^pvc-/) },
    status: { phase: 'Bound', accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' } },
  });

  theatre.cluster.patch(Claim, key('data'), { spec: claimSpec('1500Mi') });

  expect(waiting(theatre)).toEqual(['PersistentVolumeClaim shop/data']);
  expect(theatre.run().get(Claim, 'data').status.capacity).toEqual({ storage: '1500Mi' });
});

test.each([
  ['gets an address', {}, [{ ip: expect.stringMatching(/^198\.1[89]\./), ipMode: 'VIP' }]],
  ['gets the address that it asks for', { loadBalancerIP: '192.0.2.7' }, [{ ip: '192.0.2.7', ipMode: 'VIP' }]],
  ['with a class is left to that class', { loadBalancerClass: 'example.com/lb' }, undefined],
])('a load balancer %s', (_name, spec, ingress) => {
  const theatre = new Theatre().create(service('web', { type: 'LoadBalancer', ...spec }));

  expect(theatre.get(Service, 'web').status.loadBalancer.ingress).toEqual(ingress);
});

test("more than a hundred Pods fill several EndpointSlices, and another controller's slice is left alone", () => {
  const labels = { 'kubernetes.io/service-name': 'web', 'endpointslice.kubernetes.io/managed-by': 'example.com' };
  const foreign = { ...EndpointSlice, metadata: { ...key('foreign'), labels }, addressType: 'IPv4' };
  const theatre = new Theatre().create(foreign, service('web'), workload(ReplicaSet, 'web', { replicas: 120 }));
  const sizes = () => theatre.list(EndpointSlice).map(({ endpoints = [] }) => endpoints?.length ?? 0);
  expect(sizes().sort((a, b) => a - b)).toEqual([0, 20, 100]);

  theatre.edit(ReplicaSet, 'web', { replicas: 1 });

  expect(sizes()).toEqual([0, 1]);
});

test("a namespace's certificate parses, and comes back when it is deleted", () => {
  const ConfigMap = { apiVersion: 'v1', kind: 'ConfigMap' };
  const theatre = new Theatre().create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } });

  theatre.cluster.delete(ConfigMap, key('kube-root-ca.crt'));

  expect(new X509Certificate(theatre.run().get(ConfigMap, 'kube-root-ca.crt').data['ca.crt']).ca).toBe(true);
});
