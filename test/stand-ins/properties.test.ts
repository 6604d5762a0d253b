import fc from 'fast-check';
import type { Draft } from '#cluster';
import { ApiError, clone, formatRef, isMap, objectId } from '#kube';
import { waitingWorkloads } from '#stand-ins';
import {
  Claim,
  claimSpec,
  DaemonSet,
  Deployment,
  job,
  key,
  Node,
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

const CAST: Draft[] = [
  workload(Deployment, 'web', { replicas: 2 }),
  workload(Deployment, 'batch', { strategy: { type: 'Recreate' } }),
  workload(ReplicaSet, 'plain'),
  workload(DaemonSet, 'logs'),
  statefulSet('db', { replicas: 2 }),
  statefulSet('cache', { podManagementPolicy: 'Parallel' }),
  job('migrate', { completions: 3, parallelism: 2, completionMode: 'Indexed' }),
  service('web', { type: 'LoadBalancer' }),
  pod('bare', {}, { labels: { app: 'web' } }),
  { ...Claim, metadata: key('scratch'), spec: claimSpec('1Gi') },
];
const SCALABLE = CAST.filter(({ kind }) => [Deployment.kind, StatefulSet.kind].includes(kind));

const edits = fc.array(
  fc.record({
    target: fc.constantFrom(...SCALABLE),
    spec: fc.oneof(fc.record({ replicas: fc.nat(5) }), fc.constantFrom('app:1', 'app:2', 'app:3').map(withImage)),
    waitMs: fc.nat(6000),
  }),
  { maxLength: 12, size: 'max' },
);

const whereabouts = (theatre: Theatre) =>
  theatre.list(Pod).map(({ metadata, spec, status }) => [metadata.name, spec.containers[0].image, status.podIP]);

test('whatever the edits, their timing and the seed, it ends with the Pods that the last specs give from scratch', () => {
  const property = fc.property(edits, (steps) => {
    const edited = new Theatre(CAST);
    const fromScratch = new Theatre(CAST, { seed: 2 });
    for (const { target, spec, waitMs } of steps) {
      for (const { cluster } of [edited.run(waitMs), fromScratch])
        cluster.patch(target, key(target.metadata.name!), { spec });
    }

    expect(whereabouts(edited.run())).toEqual(whereabouts(fromScratch.run()));
    expect(waitingWorkloads(edited.cluster)).toEqual([]);
  });

  fc.assert(property, { seed: 1, numRuns: 20 });
});

test('a fork makes the same writes as its parent, and neither disturbs the other', () => {
  const parent = new Theatre(CAST).run(2700);
  const [same, other] = [new Theatre([], { parent }), new Theatre([], { parent })];
  parent.changes.length = 0;

  other.cluster.delete(Pod, other.list(Pod)[0]!.metadata);
  other.edit(Deployment, 'web', withImage('app:2'));

  expect(parent.run().changes.length).toBeGreaterThan(10);
  expect(same.run().changes).toEqual(parent.changes);
});

describe('it comes to an end', () => {
  const web = workload(Deployment, 'web');

  test.each([
    [
      'a selector that misses its own template',
      [workload(ReplicaSet, 'web', { selector: { matchLabels: { a: 'b' } } })],
    ],
    [
      'a template that the server refuses',
      [workload(ReplicaSet, 'web', { template: { metadata: { labels: { app: 'web' } } } })],
    ],
    ['two billion replicas', [workload(Deployment, 'web', { replicas: 2e9 })]],
  ])('on %s, which stays waiting', (_name, objects) => {
    const { cluster } = new Theatre(objects).run();

    expect(waitingWorkloads(cluster).map(formatRef)).toEqual([`${objects[0]!.kind} shop/web`]);
  });

  test('when two workloads select the same Pods', () => {
    const theatre = new Theatre([web, { ...web, metadata: key('twin') }, workload(StatefulSet, 'web')]).run();

    expect([theatre.list(Pod).length, waitingWorkloads(theatre.cluster)]).toEqual([3, []]);
  });

  test('when the garbage collector takes every child, because the log gave two objects one UID', () => {
    const twin = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...key('twin'), uid: 'same' } };
    const theatre = new Theatre([{ ...workload(ReplicaSet, 'web'), metadata: { ...key('web'), uid: 'same' } }]);
    theatre.cluster.put(twin);
    theatre.cluster.remove(twin, twin.metadata);

    expect(theatre.run().list(Pod)).toEqual([]);
  });

  test('in a namespace that a finalizer keeps from going', () => {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
    const theatre = new Theatre([namespace, web, pod('held', {}, { finalizers: ['example.com/hold'] })]).run();

    theatre.cluster.delete(namespace, namespace.metadata);

    expect(theatre.run().cluster.all().map(objectId)).toEqual(['Namespace//shop', 'Node//stand-in', 'Pod/shop/held']);
  });

  /** The path of every field. */
  const pathsIn = (value: unknown): string[][] =>
    isMap(value) || Array.isArray(value)
      ? Object.entries(value).flatMap(([name, field]) => [[name], ...pathsIn(field).map((path) => [name, ...path])])
      : [];

  test('and never throws, when a recorded object lacks a field or has nonsense in it', () => {
    const played = new Theatre([...CAST, { ...Node, metadata: { name: 'a' } }]).run(3200);
    const objects = played.cluster.all();
    const damage = fc.record({
      object: fc.nat(),
      path: fc.nat(),
      value: fc.constantFrom(undefined, -1, '', 'x%', {}, []),
    });

    const property = fc.property(fc.array(damage, { minLength: 30, maxLength: 30 }), (damages) => {
      const theatre = new Theatre([], { parent: played });
      for (const { object, path, value } of damages) {
        const damaged = clone(objects[object % objects.length]!);
        const paths = pathsIn(damaged).filter(([name]) => name !== 'apiVersion' && name !== 'kind');
        const names = paths[path % paths.length]!;
        names.slice(0, -1).reduce((parent, name) => parent[name], damaged)[names.at(-1)!] = value;
        try {
          theatre.cluster.put(damaged);
        } catch (error) {
          if (!(error instanceof ApiError)) throw error;
        }
      }

      expect(() => waitingWorkloads(theatre.run().cluster)).not.toThrow();
    });

    fc.assert(property, {
      seed: 1,
      numRuns: 30,
      endOnFailure: true,
    });
  });
});
