import { formatKey, groupOf, type KubeObject, objectId } from '#kube';
import { Dice } from './dice.js';
import * as make from './objects.js';

interface Request {
  user: string;
  verb: string;
  apiVersion: string;
  resource: string;
  namespace?: string;
  name?: string;
  subresource?: string;
  code?: number;
  requestObject?: object;
  responseObject?: object;
}

const START_MS = Date.UTC(2026, 0, 15);
const DAY_MS = 86_400_000;
const APPS = 1000;
const MAX_PODS = 4000;
const CONTROLLER = 'system:serviceaccount:kube-system:';
const DEPLOYER = 'system:serviceaccount:delivery:deployer';
const DEPLOYED = [make.deployment, make.service, make.ingress, make.configMap, make.secret];

const pluralOf = (kind: string): string => kind.toLowerCase().replace(/s$/, 'se') + 's';

/**
 * A day in a cluster of 100 nodes and 1,000 applications, under a policy that logs reads at level Metadata and writes
 * with their bodies. One request in ten changes an object; the rest are reads, leases, reviews and Events.
 */
export class Traffic {
  /** What the cluster holds after the lines given out so far. */
  readonly objects = new Map<string, KubeObject>();
  private readonly pods: string[] = [];
  private readonly dice: Dice;
  private lines = 0;
  private resourceVersion = 1000;
  private time = '';

  constructor(
    private readonly linesPerDay: number,
    seed = 1,
  ) {
    this.dice = new Dice(seed);
  }

  nextLine(): string {
    this.time = new Date(START_MS + (this.lines++ * DAY_MS) / this.linesPerDay).toISOString();
    const roll = this.dice.below(100);
    if (roll < 10) return this.line(this.write());
    return this.line(roll < 62 ? this.read() : roll < 87 ? this.lease() : roll < 96 ? this.review() : this.event());
  }

  private line({ user, verb, apiVersion, code = 200, requestObject, responseObject, ...target }: Request): string {
    const { resource, namespace, name, subresource } = target;
    const root = groupOf(apiVersion) ? '/apis' : '/api';
    const path = [root, apiVersion, namespace && `namespaces/${namespace}`, resource, verb !== 'create' && name];
    const time = this.time.replace('Z', `${100 + this.dice.below(900)}Z`);
    return JSON.stringify({
      kind: 'Event',
      apiVersion: 'audit.k8s.io/v1',
      level: responseObject ? 'RequestResponse' : 'Metadata',
      auditID: this.dice.uid(),
      stage: 'ResponseComplete',
      requestURI: [...path, subresource].filter(Boolean).join('/'),
      verb,
      user: { username: user, uid: '0b6f5d0e-51c4-4f6a-9d52-7a3e1c8b2f90', groups: ['system:authenticated'] },
      sourceIPs: [this.dice.ip(0)],
      userAgent: `${user.split(':').at(-1)}/v1.34.3 (linux/amd64) kubernetes/df11db1`,
      objectRef: { ...target, apiGroup: groupOf(apiVersion) || undefined, apiVersion: apiVersion.split('/').at(-1) },
      responseStatus: code < 400 ? { metadata: {}, code } : responseObject,
      requestObject,
      responseObject,
      requestReceivedTimestamp: time,
      stageTimestamp: time,
      annotations: {
        'authorization.k8s.io/decision': 'allow',
        'authorization.k8s.io/reason': `RBAC: allowed by ClusterRoleBinding "${user}" of ClusterRole "${user}"`,
      },
    });
  }

  private app(): make.App {
    const number = this.dice.below(APPS);
    return { namespace: `team-${number % 50}`, name: `app-${number}` };
  }

  private node(): string {
    return `system:node:node-${this.dice.below(100)}`;
  }

  private read(): Request {
    const { namespace, name } = this.app();
    const verb = this.dice.pick(['get', 'get', 'get', 'list', 'watch']);
    const resource = this.dice.pick(['pods', 'configmaps', 'secrets', 'services', 'serviceaccounts']);
    return { user: this.node(), verb, apiVersion: 'v1', resource, namespace, name: verb === 'get' ? name : undefined };
  }

  private unstored(user: string, verb: string, sent: KubeObject): Request {
    const { apiVersion, kind, metadata } = sent;
    const target = { apiVersion, resource: pluralOf(kind), namespace: metadata.namespace, name: metadata.name };
    return { user, verb, ...target, code: verb === 'create' ? 201 : 200, requestObject: sent, responseObject: sent };
  }

  private lease(): Request {
    const user = this.node();
    const name = user.replace('system:node:', '');
    const metadata = { name, namespace: 'kube-node-lease', resourceVersion: String(++this.resourceVersion) };
    const spec = { holderIdentity: name, leaseDurationSeconds: 40, renewTime: this.time };
    return this.unstored(user, 'update', { kind: 'Lease', apiVersion: 'coordination.k8s.io/v1', metadata, spec });
  }

  private review(): Request {
    const spec = { resourceAttributes: { verb: 'get', resource: 'nodes', subresource: 'metrics' }, user: DEPLOYER };
    const type = { kind: 'SubjectAccessReview', apiVersion: 'authorization.k8s.io/v1' };
    return this.unstored(this.node(), 'create', { ...type, metadata: { name: '' }, spec, status: { allowed: true } });
  }

  private event(): Request {
    const app = this.app();
    const metadata = { namespace: app.namespace, name: `${app.name}.${this.dice.hex(16)}` };
    const fields = { involvedObject: { kind: 'Pod', ...app }, reason: 'Pulled', message: `Pulled ${formatKey(app)}` };
    return this.unstored(this.node(), 'create', { kind: 'Event', apiVersion: 'v1', metadata, ...fields });
  }

  private write(): Request {
    const roll = this.dice.below(100);
    if (roll < 20) return this.store(DEPLOYER, this.dice.pick(DEPLOYED)(this.app(), this.dice));
    if (roll < 35)
      return this.store(`${CONTROLLER}endpointslice-controller`, make.endpointSlice(this.app(), this.dice));
    if (this.pods.length === 0 || (roll < 55 && this.pods.length < MAX_PODS)) {
      const pod = make.pod(this.app(), this.dice);
      this.pods.push(objectId(pod));
      return this.store(`${CONTROLLER}replicaset-controller`, pod);
    }
    const index = this.dice.below(this.pods.length);
    const pod = this.objects.get(this.pods[index]!)!;
    if (roll >= 98) {
      const responseObject = { kind: 'Status', apiVersion: 'v1', status: 'Failure', reason: 'Conflict', code: 409 };
      return { ...this.unstored(this.node(), 'update', pod), code: 409, responseObject };
    }
    if (roll < 88) {
      const status = make.podStatus(this.time.replace(/\.\d+/, ''), this.dice);
      const stored = this.store(`system:node:${pod.spec.nodeName}`, { ...pod, status });
      return { ...stored, verb: 'patch', subresource: 'status', requestObject: { status } };
    }
    this.objects.delete(this.pods.splice(index, 1)[0]!);
    const metadata = { ...pod.metadata, resourceVersion: String(++this.resourceVersion) };
    const requestObject = { kind: 'DeleteOptions', apiVersion: 'v1', gracePeriodSeconds: 0 };
    return { ...this.unstored(`system:node:${pod.spec.nodeName}`, 'delete', { ...pod, metadata }), requestObject };
  }

  private store(user: string, sent: KubeObject): Request {
    const old = this.objects.get(objectId(sent));
    const { apiVersion, kind, metadata, ...fields } = sent;
    const time = this.time.replace(/\.\d+/, '');
    const ownership = { manager: user.split(':').at(-1), operation: 'Update', apiVersion, time };
    const serverSet = {
      uid: old?.metadata.uid ?? this.dice.uid(),
      resourceVersion: String(++this.resourceVersion),
      creationTimestamp: old?.metadata.creationTimestamp ?? time,
      managedFields: [{ ...ownership, fieldsType: 'FieldsV1', fieldsV1: make.fieldSet(fields) }],
    };
    const stored = { kind, apiVersion, metadata: { ...metadata, ...serverSet }, ...fields };
    this.objects.set(objectId(stored), stored);
    return { ...this.unstored(user, old ? 'update' : 'create', sent), responseObject: stored };
  }
}
