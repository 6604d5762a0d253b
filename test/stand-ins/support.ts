import { Cluster, type Change, type Draft } from '#cluster';
import type { KubeObject, ObjectType } from '#kube';
import { lastRecordedWrites, StandIns, type StandInOptions } from '#stand-ins';

export const Claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
export const DaemonSet = { apiVersion: 'apps/v1', kind: 'DaemonSet' };
export const Deployment = { apiVersion: 'apps/v1', kind: 'Deployment' };
export const Endpoints = { apiVersion: 'v1', kind: 'Endpoints' };
export const EndpointSlice = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' };
export const Job = { apiVersion: 'batch/v1', kind: 'Job' };
export const Node = { apiVersion: 'v1', kind: 'Node' };
export const Pod = { apiVersion: 'v1', kind: 'Pod' };
export const ReplicaSet = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };
export const Service = { apiVersion: 'v1', kind: 'Service' };
export const StatefulSet = { apiVersion: 'apps/v1', kind: 'StatefulSet' };

export const key = (name: string) => ({ namespace: 'shop', name });
export const containers = (image: string) => [{ name: 'app', image, ports: [{ name: 'http', containerPort: 8080 }] }];
export const withImage = (image: string) => ({ template: { spec: { containers: containers(image) } } });

export const workload = (type: ObjectType, name: string, spec: object = {}) => ({
  ...type,
  metadata: key(name),
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: containers('app:1') } },
    ...spec,
  },
});

export const claimSpec = (storage: string) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage } },
});

export const statefulSet = (name: string, spec: object = {}) =>
  workload(StatefulSet, name, {
    serviceName: name,
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec('1Gi') }],
    ...spec,
  });

export const job = (name: string, spec: object = {}) => ({
  ...Job,
  metadata: key(name),
  spec: { template: { spec: { restartPolicy: 'Never', containers: containers('app:1') } }, ...spec },
});

export const service = (name: string, spec: object = {}) => ({
  ...Service,
  metadata: key(name),
  spec: { selector: { app: name }, ports: [{ name: 'http', port: 80, targetPort: 'http' }], ...spec },
});

export const pod = (name: string, spec: object = {}, metadata: object = {}) => ({
  ...Pod,
  metadata: { ...key(name), ...metadata },
  spec: { containers: containers('app:1'), ...spec },
});

export const namesOf = (objects: readonly KubeObject[]) => objects.map(({ metadata }) => metadata.name);

const START_MS = Date.parse('2026-01-01T00:00:00Z');
const MAX_TURNS = 20_000;

/** A cluster with stand-ins, on a clock of its own. */
export class Theatre {
  nowMs: number;
  readonly cluster: Cluster;
  readonly standIns: StandIns;
  readonly changes: Change[] = [];
  isRecorded: StandInOptions['isRecorded'] = () => false;

  constructor(objects: Draft[] = [], { seed = 1, parent }: { seed?: number; parent?: Theatre } = {}) {
    const nowMs = () => this.nowMs;
    const options: StandInOptions = { nowMs, isRecorded: (id, part) => this.isRecorded(id, part) };
    this.nowMs = parent?.nowMs ?? START_MS;
    this.cluster = parent?.cluster.fork({ nowMs, seed }) ?? new Cluster({ nowMs, seed });
    for (const object of objects) this.cluster.put(object);
    this.standIns = parent?.standIns.fork(this.cluster, options) ?? new StandIns(this.cluster, options);
    this.cluster.onChange = (change) => {
      this.changes.push(change);
      this.standIns.notice(change);
    };
    if (!parent) this.standIns.start();
  }

  /** Lets time pass, by default until nothing is due. */
  run(forMs = Infinity): this {
    const untilMs = this.nowMs + forMs;
    for (let turns = 0; (this.standIns.nextDueMs ?? Infinity) < untilMs; turns++) {
      if (turns === MAX_TURNS) throw new Error('The stand-ins did not come to an end.');
      this.nowMs = this.standIns.nextDueMs!;
      this.standIns.runDue();
    }
    if (forMs !== Infinity) this.nowMs = untilMs;
    return this;
  }

  /** Applies a log's writes, a tenth of a second apart unless a number says how long to wait first. */
  replay(...steps: (Draft | { deleted: Draft } | number)[]): this {
    const apply = (cluster: Cluster, step: Draft | { deleted: Draft }) =>
      step.deleted ? cluster.remove(step.deleted, step.deleted.metadata) : cluster.put(step as Draft);
    const writes: Change[] = [];
    const rehearsal = this.cluster.fork();
    rehearsal.onChange = (change) => change.collected || writes.push(change);
    for (const step of steps) if (typeof step !== 'number') apply(rehearsal, step);

    const lastWrite = lastRecordedWrites(writes);
    let next = 0;
    this.isRecorded = (id, part) => lastWrite(id, part) >= next;
    for (const step of steps) {
      if (typeof step === 'number') this.run(step);
      else {
        apply(this.cluster, step);
        next++;
        this.run(100);
      }
    }
    return this.run();
  }

  create(...objects: Draft[]): this {
    for (const object of objects) this.cluster.create(object);
    return this.run();
  }

  edit(type: ObjectType, name: string, spec: object): this {
    this.cluster.patch(type, key(name), { spec });
    return this.run();
  }

  get(type: ObjectType, name: string): KubeObject {
    return this.cluster.get(type, key(name))!;
  }

  list(type: ObjectType): readonly KubeObject[] {
    return this.cluster.list(type);
  }

  images(): string[] {
    return this.list(Pod).map(({ spec }) => spec.containers[0].image);
  }
}
