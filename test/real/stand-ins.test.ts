// Tells the same stories to the stand-ins and to kube-controller-manager, and compares all that they made after each
// step. The real cluster has no scheduler, kubelet or volumes, so the test plays the first two and compares none of them.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Draft } from '#cluster';
import { builtinKind, isMap, type KubeObject, type ObjectType } from '#kube';
import { startRealCluster, type RealCluster } from '#real-cluster';
import {
  Claim,
  DaemonSet,
  Deployment,
  Endpoints,
  EndpointSlice,
  Job,
  job,
  Node,
  Pod,
  ReplicaSet,
  Service,
  service,
  StatefulSet,
  statefulSet,
  Theatre,
  withImage,
  workload,
} from '../stand-ins/support.js';

const CONTROLLERS = [
  ...['deployment', 'replicaset', 'statefulset', 'daemonset', 'job', 'endpoint', 'endpointslice'],
  ...['serviceaccount', 'root-ca-cert-publisher', 'garbagecollector', 'pvc-protection'],
];
const COMPARED = [
  ...[Deployment, ReplicaSet, StatefulSet, DaemonSet, Job, Pod, Claim, Endpoints, EndpointSlice],
  { apiVersion: 'apps/v1', kind: 'ControllerRevision' },
  { apiVersion: 'v1', kind: 'ServiceAccount' },
  { apiVersion: 'v1', kind: 'ConfigMap' },
];
const NODES = ['a', 'b'].map((name) => ({ ...Node, metadata: { name, labels: { name } } }));
const PATIENCE_MS = 100_000;

type Step =
  | { create: Draft }
  | { edit: ObjectType; name: string; spec: object }
  | { delete: ObjectType; name: string; propagationPolicy?: 'Orphan' };

const editsOf = (type: ObjectType, name: string, ...specs: object[]): Step[] =>
  specs.map((spec) => ({ edit: type, name, spec }));

const STORIES: Record<string, Step[]> = {
  'a Deployment rolls out, scales, rolls back and trims its history': [
    { create: service('web') },
    { create: workload(Deployment, 'web', { replicas: 2, revisionHistoryLimit: 1 }) },
    ...editsOf(Deployment, 'web', withImage('app:2'), { replicas: 3 }, withImage('app:1'), withImage('app:3'), {
      replicas: 0,
    }),
    { delete: Service, name: 'web' },
  ],
  'a Deployment is recreated, paused and resumed': [
    { create: workload(Deployment, 'web', { replicas: 2, strategy: { type: 'Recreate' } }) },
    ...editsOf(
      Deployment,
      'web',
      withImage('app:2'),
      { paused: true, ...withImage('app:3') },
      { replicas: 1 },
      { paused: false },
    ),
  ],
  'a ReplicaSet scales, and another adopts its Pods': [
    { create: workload(ReplicaSet, 'web', { replicas: 3 }) },
    ...editsOf(ReplicaSet, 'web', { replicas: 2 }),
    { delete: ReplicaSet, name: 'web', propagationPolicy: 'Orphan' },
    { create: { ...workload(ReplicaSet, 'web', { replicas: 2 }), metadata: { name: 'heir' } } },
  ],
  'a StatefulSet rolls out by partitions, and scales down': [
    { create: service('db', { clusterIP: 'None' }) },
    { create: statefulSet('db', { replicas: 3 }) },
    ...editsOf(StatefulSet, 'db', { updateStrategy: { rollingUpdate: { partition: 2 } }, ...withImage('app:2') }),
    { delete: Pod, name: 'db-0' },
    ...editsOf(StatefulSet, 'db', { updateStrategy: { rollingUpdate: { partition: 0 } } }, withImage('app:1'), {
      replicas: 1,
    }),
  ],
  'a StatefulSet updates on delete, and is made again around its Pods': [
    { create: statefulSet('db', { replicas: 2, updateStrategy: { type: 'OnDelete' } }) },
    ...editsOf(StatefulSet, 'db', withImage('app:2')),
    { delete: Pod, name: 'db-0' },
    { delete: Pod, name: 'db-1' },
    { delete: StatefulSet, name: 'db', propagationPolicy: 'Orphan' },
    { create: statefulSet('db', { replicas: 2 }) },
  ],
  "a parallel StatefulSet's claims go with its Pods": [
    {
      create: statefulSet('db', {
        replicas: 3,
        ordinals: { start: 1 },
        podManagementPolicy: 'Parallel',
        persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete' },
      }),
    },
    ...editsOf(StatefulSet, 'db', { replicas: 1 }),
    { delete: StatefulSet, name: 'db' },
  ],
  'a DaemonSet rolls out, and leaves a Node': [
    { create: workload(DaemonSet, 'logs') },
    ...editsOf(DaemonSet, 'logs', withImage('app:2'), { template: { spec: { nodeSelector: { name: 'a' } } } }),
  ],
  'Jobs complete, also after a suspension': [
    { create: job('once') },
    { create: job('indexed', { completionMode: 'Indexed', completions: 3, parallelism: 2 }) },
    { create: job('queue', { parallelism: 2 }) },
    { create: job('later', { suspend: true }) },
    ...editsOf(Job, 'later', { suspend: false }),
  ],
};

let real: RealCluster;

function pathOf(type: ObjectType, namespace?: string, name?: string): string {
  const group = type.apiVersion === 'v1' ? '/api/v1' : `/apis/${type.apiVersion}`;
  return [group, namespace && `namespaces/${namespace}`, builtinKind(type)!.plural, name].filter(Boolean).join('/');
}

async function send(method: string, path: string, body?: unknown) {
  const answer = await real.request(method, path, body);
  if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.body.message}`);
  return answer.body;
}

async function realObjects(type: ObjectType, namespace: string): Promise<KubeObject[]> {
  const { items } = await send('GET', pathOf(type, namespace));
  return items.map((item: KubeObject) => ({ ...type, ...item }));
}

let lastAddress = 0;

/** Moves each Pod one step on. A Pod may be gone by then, so the answers do not matter. */
async function playKubelet(namespace: string) {
  for (const { metadata, spec, status } of await realObjects(Pod, namespace)) {
    const path = pathOf(Pod, namespace, metadata.name);
    const setStatus = (phase: string, ready: string, more = {}) =>
      real.request('PATCH', `${path}/status`, {
        status: { phase, conditions: [{ type: 'Ready', status: ready }], ...more },
      });
    if (metadata.deletionTimestamp) {
      await real.request('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } });
    } else if (!spec.nodeName) {
      const [term] = spec.affinity?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms ?? [];
      const target = { kind: 'Node', name: term?.matchFields[0].values[0] ?? 'a' };
      await real.request('POST', `${path}/binding`, {
        apiVersion: 'v1',
        kind: 'Binding',
        metadata: { name: metadata.name },
        target,
      });
    } else if (status.phase === 'Pending') {
      const ip = `10.1.0.${++lastAddress}`;
      await setStatus('Running', 'True', { podIP: ip, podIPs: [{ ip }] });
    } else if (status.phase === 'Running' && spec.restartPolicy === 'Never') await setStatus('Succeeded', 'False');
  }
}

/** Kept as present, whatever their value. */
const VARYING = /^(uid|.*controller-uid|.*Time|creationTimestamp|nodeName|ip|ca\.crt)$/;
/** The server's bookkeeping, what belongs to volumes, and annotations that stand-ins do not write. */
const NOT_COMPARED =
  /^(resourceVersion|managedFields|volumeName|.*bind-completed|.*trigger-time|kubernetes\.io\/description)$/;
const UNORDERED = ['endpoints', 'addresses', 'conditions'];

const byText = (a: unknown, b: unknown) => JSON.stringify(a).localeCompare(JSON.stringify(b));

/** Hashes become the template that they stand for, and generated names their prefix. */
function aliasesIn(objects: KubeObject[]): [string, string][] {
  const describe = ({ spec }: KubeObject) => `<${spec.containers[0].image}${spec.nodeSelector ? ' selective' : ''}>`;
  const generated = objects.flatMap(({ kind, metadata: { name, generateName, labels } }) =>
    generateName && !(kind === 'Pod' && labels?.['apps.kubernetes.io/pod-index']) ? [[name, generateName]] : [],
  );
  const hashes = objects.flatMap(({ kind, metadata, spec, data }) => {
    const hash = metadata.name.split('-').at(-1)!;
    if (kind === 'ControllerRevision') return [[hash, describe(data.spec.template)]];
    return kind === 'ReplicaSet' && metadata.ownerReferences ? [[hash, describe(spec.template)]] : [];
  });
  return [...generated, ...hashes] as [string, string][];
}

function comparable(objects: KubeObject[]): unknown[] {
  const aliases = aliasesIn(objects);
  function plain(value: unknown, name = ''): unknown {
    if (NOT_COMPARED.test(name) || value === null || value === undefined) return undefined;
    if (VARYING.test(name) || /^10\.\d+\.\d+\.\d+$/.test(String(value))) return '*';
    if (typeof value === 'string') return aliases.reduce((text, [from, to]) => text.replaceAll(from, to), value);
    if (Array.isArray(value)) {
      const items = value.map((item) => plain(item));
      return UNORDERED.includes(name) ? items.sort(byText) : items;
    }
    if (!isMap(value)) return value;
    const fields = Object.keys(value)
      .sort()
      .map((field) => [field, plain(value[field], field)]);
    const kept = fields.filter(([, field]) => field !== undefined);
    return name === 'annotations' && kept.length === 0 ? undefined : Object.fromEntries(kept);
  }
  const identity = ({ kind, metadata, spec }: KubeObject) => [kind, metadata.name, spec?.affinity];
  return objects
    .map((object) => plain(withoutIncidentals(object)) as KubeObject)
    .sort((a, b) => byText(identity(a), identity(b)));
}

/** The generation of a child counts the steps that were taken on the way, which vary from run to run. */
function withoutIncidentals(object: KubeObject): KubeObject {
  const { kind, metadata, status } = object;
  if (kind === Claim.kind) return { ...object, status: undefined };
  if (!metadata.ownerReferences && kind !== Pod.kind) return object;
  const isObserved = status?.observedGeneration === metadata.generation;
  const kept = kind === Pod.kind ? { phase: status.phase } : status && { ...status, observedGeneration: isObserved };
  return { ...object, metadata: { ...metadata, generation: undefined }, status: kept };
}

async function take(step: Step, namespace: string, { cluster }: Theatre) {
  if ('create' in step) {
    const object = { ...step.create, metadata: { ...step.create.metadata, namespace } };
    cluster.create(object);
    await send('POST', pathOf(object, namespace), object);
  } else if ('edit' in step) {
    cluster.patch(step.edit, { namespace, name: step.name }, { spec: step.spec });
    await send('PATCH', pathOf(step.edit, namespace, step.name), { spec: step.spec });
  } else {
    const { name, propagationPolicy } = step;
    cluster.delete(step.delete, { namespace, name }, { propagationPolicy });
    await send('DELETE', pathOf(step.delete, namespace, name), { propagationPolicy, gracePeriodSeconds: 0 });
  }
}

beforeAll(async () => {
  real = await startRealCluster({ controllers: CONTROLLERS });
  for (const node of NODES) {
    await send('POST', pathOf(Node), node);
    await send('PATCH', pathOf(Node, undefined, node.metadata.name), { spec: { taints: null } });
  }
}, 300_000);

afterAll(() => real.stop());

test.concurrent.each(Object.entries(STORIES).map(([title, steps], index) => [title, steps, `story-${index}`] as const))(
  '%s',
  async (_title, steps, namespace) => {
    const namespaceObject = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } };
    const theatre = new Theatre([...NODES, namespaceObject]);
    await send('POST', pathOf(namespaceObject), namespaceObject);

    for (const step of steps) {
      await take(step, namespace, theatre);
      theatre.run();
      const ours = comparable(COMPARED.flatMap((type) => theatre.list(type)));
      const deadlineMs = Date.now() + PATIENCE_MS;
      let theirs: unknown[];
      do {
        await playKubelet(namespace);
        await sleep(150);
        theirs = comparable((await Promise.all(COMPARED.map((type) => realObjects(type, namespace)))).flat());
      } while (byText(ours, theirs) !== 0 && Date.now() < deadlineMs);

      expect({ step, objects: ours }).toEqual({ step, objects: theirs });
    }
  },
  600_000,
);
