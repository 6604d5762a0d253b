// What the log recorded wins over the stand-ins.
import type { KubeObject } from '#kube';
import { waitingWorkloads } from '#stand-ins';
import {
  Claim,
  claimSpec,
  DaemonSet,
  Deployment,
  Endpoints,
  EndpointSlice,
  job,
  key,
  namesOf,
  Pod,
  pod,
  ReplicaSet,
  service,
  StatefulSet,
  statefulSet,
  Theatre,
  withImage,
  workload,
} from './support.js';

const MINUTE_MS = 60_000;
const running = { phase: 'Running', podIP: '10.1.0.1', conditions: [{ type: 'Ready', status: 'True' }] };
const counts = (replicas: number, ready = replicas, observedGeneration = 1) => ({
  observedGeneration,
  replicas,
  updatedReplicas: replicas,
  ...(ready > 0 && { readyReplicas: ready, availableReplicas: ready }),
});
const ownedBy = (type: object, name: string) => [{ ...type, name, uid: `uid-${name}`, controller: true }];

const web = (replicas: number, status?: object) => ({ ...workload(Deployment, 'web', { replicas }), status });
const webPod = (suffix: string) => ({
  ...pod(
    `web-7d4b9c-${suffix}`,
    { nodeName: 'a' },
    {
      generateName: 'web-7d4b9c-',
      labels: { app: 'web', 'pod-template-hash': '7d4b9c' },
      ownerReferences: ownedBy(ReplicaSet, 'web-7d4b9c'),
    },
  ),
  status: running,
});

const db = (status?: object) => ({
  ...statefulSet('db', { replicas: 2 }),
  metadata: { ...key('db'), uid: 'uid-db' },
  status,
});
const dbReady = { ...counts(2), currentRevision: 'db-5c8f7', updateRevision: 'db-5c8f7' };
const dbPod = (ordinal: number) => ({
  ...pod(
    `db-${ordinal}`,
    { nodeName: 'a' },
    {
      uid: `uid-db-${ordinal}`,
      labels: { app: 'db', 'controller-revision-hash': 'db-5c8f7' },
      ownerReferences: ownedBy(StatefulSet, 'db'),
    },
  ),
  status: running,
});
const dbClaim = (ordinal: number) => ({
  ...Claim,
  metadata: key(`data-db-${ordinal}`),
  spec: { ...claimSpec('1Gi'), volumeName: `recorded-${ordinal}` },
  status: { phase: 'Bound', capacity: { storage: '1Gi' } },
});

const writesTo = ({ changes }: Theatre, kind: string) => changes.filter(({ after }) => after?.kind === kind);
const uids = (objects: readonly KubeObject[]) => objects.map(({ metadata }) => metadata.uid);

describe('what is there at the start', () => {
  const unschedulable = { phase: 'Pending', conditions: [{ type: 'PodScheduled', status: 'False' }] };
  const slice = {
    ...EndpointSlice,
    metadata: {
      ...key('web-abcde'),
      labels: {
        'kubernetes.io/service-name': 'web',
        'endpointslice.kubernetes.io/managed-by': 'endpointslice-controller.k8s.io',
      },
    },
    addressType: 'IPv4',
    endpoints: [{ addresses: ['10.1.0.1'] }],
  };

  test.each([
    ['a ready Deployment without its Pods', [web(2, counts(2))]],
    ['a ready Deployment with some of its Pods', [web(2, counts(2)), webPod('aaaaa')]],
    ['a Deployment that is known to be broken', [web(2, counts(2, 0))]],
    ['a status with counts alone', [web(2, { replicas: 2, readyReplicas: 2 })]],
    ['a StatefulSet with its Pods and claims', [db(dbReady), dbPod(0), dbPod(1), dbClaim(0), dbClaim(1)]],
    [
      'a DaemonSet',
      [
        {
          ...workload(DaemonSet, 'logs'),
          status: { observedGeneration: 1, desiredNumberScheduled: 9, numberReady: 9 },
        },
      ],
    ],
    ['a running Job', [{ ...job('migrate'), status: { startTime: '2025-01-01T00:00:00Z', active: 1 } }]],
    ['an unschedulable Pod', [{ ...pod('big'), status: unschedulable }]],
    ['a claim that failed to grow', [{ ...dbClaim(0), spec: claimSpec('2Gi') }]],
    ['a Service with its slice and no Pods', [service('web'), slice]],
  ])('is left as it is: %s', (_name, objects) => {
    expect(new Theatre(objects).run().changes).toEqual([]);
  });

  test('is played if it has no status yet', () => {
    expect(new Theatre([web(2)]).run().get(Deployment, 'web').status).toMatchObject(counts(2));
  });

  test('is played once its spec changes, and the recorded Pods make way', () => {
    const annotated = {
      ...web(2, counts(2)),
      metadata: { ...key('web'), annotations: { 'deployment.kubernetes.io/revision': '7' } },
    };
    const theatre = new Theatre([annotated, webPod('aaaaa'), webPod('bbbbb')]).run();

    theatre.edit(Deployment, 'web', withImage('app:2'));

    expect(theatre.images()).toEqual(['app:2', 'app:2']);
    expect(theatre.get(Deployment, 'web')).toMatchObject({
      metadata: { annotations: { 'deployment.kubernetes.io/revision': '8' } },
      status: counts(2, 2, 2),
    });
    expect(writesTo(theatre, 'Deployment').map(({ after }) => after!.status.availableReplicas)).not.toContain(
      undefined,
    );
  });

  test("a StatefulSet's recorded Pods stay when it is scaled, and roll when its template changes", () => {
    const theatre = new Theatre([db(dbReady), dbPod(0), dbPod(1)]).run();

    theatre.edit(StatefulSet, 'db', { replicas: 3 });
    expect(uids(theatre.list(Pod))).toEqual(['uid-db-0', 'uid-db-1', expect.any(String)]);
    expect(theatre.get(StatefulSet, 'db').status).toMatchObject({ ...counts(3, 3, 2), updateRevision: 'db-5c8f7' });

    expect(theatre.edit(StatefulSet, 'db', withImage('app:2')).images()).toEqual(['app:2', 'app:2', 'app:2']);
  });

  test("a StatefulSet's recorded Pod comes back when it is deleted", () => {
    const theatre = new Theatre([db(dbReady), dbPod(0), dbPod(1)]).run();

    theatre.cluster.delete(Pod, key('db-0'));

    expect(uids(theatre.run().list(Pod))).toEqual([expect.not.stringMatching('uid-db-0'), 'uid-db-1']);
    expect(waitingWorkloads(theatre.cluster)).toEqual([]);
  });
});

describe('a log', () => {
  test("with a Deployment's status and no Pods gets Pods, and keeps its status", () => {
    const theatre = new Theatre().replay(web(2), web(2, counts(2, 0)), MINUTE_MS, web(2, counts(2, 1)));

    expect(theatre.list(Pod).map(({ status }) => status.phase)).toEqual(['Running', 'Running']);
    expect(writesTo(theatre, 'Deployment')).toHaveLength(3);
    expect(theatre.get(Deployment, 'web').status).toEqual(counts(2, 1));
  });

  test('whose last status answers an earlier spec is taken over from there', () => {
    const theatre = new Theatre().replay(web(2), web(2, counts(2)));

    expect(theatre.edit(Deployment, 'web', { replicas: 3 }).get(Deployment, 'web').status).toMatchObject(
      counts(3, 3, 2),
    );
  });

  test('with Pods of generated names and no ReplicaSets gets no second set of Pods, even when it scales', () => {
    const theatre = new Theatre().replay(
      web(2),
      MINUTE_MS,
      webPod('aaaaa'),
      webPod('bbbbb'),
      MINUTE_MS,
      web(1),
      MINUTE_MS,
      { deleted: webPod('bbbbb') },
    );

    expect(namesOf(theatre.list(Pod))).toEqual(['web-7d4b9c-aaaaa']);
    expect(writesTo(theatre, 'ReplicaSet')).toEqual([]);
    expect(theatre.get(Deployment, 'web').status).toMatchObject(counts(1, 1, 2));
  });

  test("with a StatefulSet's Pods gets their claims and the status", () => {
    const theatre = new Theatre().replay(db(), MINUTE_MS, dbPod(0), MINUTE_MS, dbPod(1));

    expect(writesTo(theatre, 'Pod')).toHaveLength(2);
    expect(namesOf(theatre.list(Claim))).toEqual(['data-db-0', 'data-db-1']);
    expect(theatre.get(StatefulSet, 'db').status).toMatchObject(dbReady);
  });

  test("with a StatefulSet's claims gets its Pods, and no claim ahead of the recorded one", () => {
    const theatre = new Theatre().replay(db(), MINUTE_MS, dbClaim(0), dbClaim(1));

    expect(namesOf(theatre.list(Pod))).toEqual(['db-0', 'db-1']);
    expect(writesTo(theatre, Claim.kind).map(({ after }) => after!.spec.volumeName)).toEqual([
      'recorded-0',
      'recorded-1',
    ]);
  });

  test("with a Service's Endpoints keeps them, whatever Pods there are", () => {
    const recorded = { ...Endpoints, metadata: key('web'), subsets: [{ addresses: [{ ip: '10.1.0.1' }] }] };

    const theatre = new Theatre().replay(service('web'), web(1), 1000, recorded);

    expect(writesTo(theatre, 'Endpoints')).toHaveLength(1);
  });

  test('that skips the write which was waited for is taken over at its end', () => {
    const theatre = new Theatre();
    theatre.isRecorded = () => true;
    theatre.create(web(1));
    expect(theatre.changes).toHaveLength(1);

    theatre.isRecorded = () => false;
    theatre.standIns.resume();

    expect(theatre.run().get(Deployment, 'web').status).toMatchObject(counts(1));
  });
});
