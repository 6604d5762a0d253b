import {
  ApiError,
  equal,
  formatRef,
  groupKind,
  objectId,
  refOf,
  type KubeObject,
  type ObjectKey,
  type ObjectRef,
  type ObjectType,
} from '#kube';
import type { RealCluster } from '#real-cluster';
import { RealApi, RealServerError, type SendOptions } from './real-api.js';
import { CRD, RealKinds } from './real-kinds.js';

const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };
const NAMESPACES = '/api/v1/namespaces';
const RECORDED_MANAGER = 'relist-history';

export interface CreateOptions {
  manager?: string;
  /** The UID that the new object is to go by. */
  uid?: string;
  /** For a Service, if the server can give it. */
  clusterIP?: string;
}

export interface WriteOptions extends SendOptions {
  subresource?: string;
  /** The UID to go by, for an apply that creates. */
  uid?: string;
}

/**
 * The objects of a real server that Relist started, under the simulation's rules for a log: every namespace exists
 * unless it was deleted, and so does every kind.
 */
export class RealStore {
  private readonly api: RealApi;
  private readonly kinds: RealKinds;
  private readonly made = new Map<string, ObjectRef>();
  /** Namespaces and CRDs that the server has, though nobody in this history has made them. */
  private readonly implied = new Set<string>();
  private readonly settledNamespaces = new Set<string>();

  constructor(real: Pick<RealCluster, 'request'>) {
    this.api = new RealApi(real);
    this.kinds = new RealKinds(this.api);
  }

  async get(type: ObjectType, key: ObjectKey): Promise<KubeObject | undefined> {
    const place = this.kinds.find(type, key.namespace);
    return place && this.api.sendUnlessAbsent('GET', `${place.path}/${encodeURIComponent(key.name)}`);
  }

  async create(body: KubeObject, { manager, uid, clusterIP }: CreateOptions = {}): Promise<KubeObject> {
    if (this.implied.delete(objectId(body))) return this.replace(body, (await this.get(body, body.metadata))!, manager);
    const { path } = await this.prepare(body, body.metadata);
    const post = (object: KubeObject): Promise<KubeObject> =>
      this.api.send('POST', path, { body: object, query: { fieldManager: manager } });
    const created = await (clusterIP ? post(withClusterIP(body, clusterIP)).catch(() => post(body)) : post(body));
    return this.noted(this.api.alias(created, uid));
  }

  /** An update, patch or apply, as a client would send it. */
  async write(
    method: 'PUT' | 'PATCH',
    ref: ObjectRef,
    { subresource, uid, ...options }: WriteOptions,
  ): Promise<KubeObject> {
    const { path } = await this.prepare(ref, ref);
    const target = `${path}/${encodeURIComponent(ref.name)}${subresource ? `/${subresource}` : ''}`;
    return this.noted(this.api.alias(await this.api.send(method, target, options), uid));
  }

  /** Returns the object if finalizers keep it. Unless told to, it does not wait for a kubelet. */
  async delete(ref: ObjectRef, options: object = {}): Promise<KubeObject | undefined> {
    const { path } = await this.prepare(ref, ref);
    await this.api.send('DELETE', `${path}/${encodeURIComponent(ref.name)}`, {
      body: { gracePeriodSeconds: 0, ...options },
    });
    return this.get(ref, ref);
  }

  /** A recorded write: creates or replaces, status and deletion included. Returns the object's last state. */
  async put(object: KubeObject, manager = RECORDED_MANAGER): Promise<KubeObject> {
    try {
      const { hasStatus } = await this.prepare(object, object.metadata, true);
      this.implied.delete(objectId(object));
      const current = await this.get(object, object.metadata);
      let stored = current ? await this.replace(object, current, manager) : await this.createRecorded(object, manager);
      if (isGone(stored)) return stored;
      if (
        hasStatus &&
        object['status'] &&
        groupKind(object) !== groupKind(CRD) &&
        groupKind(object) !== 'Namespace' &&
        !equal(object['status'], stored['status'])
      ) {
        const body = { ...stored, status: object['status'] };
        stored = await this.write('PUT', refOf(stored), {
          body,
          subresource: 'status',
          query: { fieldManager: manager },
        });
      }
      const { deletionTimestamp, deletionGracePeriodSeconds: gracePeriodSeconds = 0 } = object.metadata;
      if (!deletionTimestamp || stored.metadata.deletionTimestamp) return stored;
      const held = await this.delete(refOf(stored), { gracePeriodSeconds });
      return held ?? { ...stored, metadata: { ...stored.metadata, deletionTimestamp } };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      throw new RealServerError(`kube-apiserver refuses the recorded ${formatRef(refOf(object))}: ${error.message}`);
    }
  }

  /** Takes an object away, whatever its finalizers. An absent one is no error. */
  async remove(type: ObjectType, key: ObjectKey): Promise<void> {
    const place = this.kinds.find(type, key.namespace);
    if (!place) return;
    const path = `${place.path}/${encodeURIComponent(key.name)}`;
    const last = await this.api.sendUnlessAbsent('DELETE', path, {
      body: { propagationPolicy: 'Background', gracePeriodSeconds: 0 },
    });
    if (last?.metadata.finalizers)
      await this.api.sendUnlessAbsent('PATCH', path, { body: { metadata: { finalizers: null } } });
    if (last && groupKind(type) === 'Namespace') {
      await this.api.sendUnlessAbsent('PUT', `${path}/finalize`, {
        body: { ...NAMESPACE, metadata: { name: key.name }, spec: {} },
      });
    }
  }

  /** Removes all that was made through this store, other than Namespaces and CRDs, which are slow to make again. */
  async wipe(): Promise<void> {
    const removals = [...this.made].map(async ([id, ref]) => {
      const kept = ['Namespace', groupKind(CRD)].includes(groupKind(ref)) && (await this.get(ref, ref));
      if (kept && !kept.metadata.deletionTimestamp) this.implied.add(id);
      else {
        this.implied.delete(id);
        await this.remove(ref, ref);
      }
    });
    await Promise.all(removals);
    this.made.clear();
    this.settledNamespaces.clear();
    this.api.forgetAliases();
  }

  private async prepare(
    type: ObjectType,
    key: Partial<ObjectKey>,
    isRecorded = false,
  ): ReturnType<RealKinds['ensure']> {
    const { namespace: name } = key;
    // Once settled, a namespace that is absent has been deleted. A recorded write shows that it is back.
    if (name && (isRecorded || !this.settledNamespaces.has(name))) {
      const body = { ...NAMESPACE, metadata: { name } };
      const path = `${NAMESPACES}/${encodeURIComponent(name)}`;
      if (!(await this.api.sendUnlessAbsent('GET', path))) await this.api.send('POST', NAMESPACES, { body });
      if (!this.made.has(objectId(body))) this.implied.add(objectId(body));
      this.made.set(objectId(body), refOf(body));
      this.settledNamespaces.add(name);
    }
    return this.kinds.ensure(type, key);
  }

  private createRecorded(object: KubeObject, manager: string): Promise<KubeObject> {
    const { uid, managedFields } = object.metadata;
    const body = { ...object, metadata: { ...withoutServerFields(object), managedFields } };
    // Its selector names the recorded UID, and only a Job that asks to may bring its own.
    if (groupKind(object) === 'Job.batch' && object['spec']?.selector)
      Object.assign(body, { spec: { ...object['spec'], manualSelector: true } });
    const clusterIP = allocatedIP(object);
    return this.create(clusterIP ? withClusterIP(body, undefined) : body, { manager, uid, clusterIP });
  }

  private async replace(object: KubeObject, current: KubeObject, manager: string | undefined): Promise<KubeObject> {
    const { resourceVersion } = current.metadata;
    const body = { ...object, metadata: { ...withoutServerFields(object), resourceVersion } };
    const options = {
      uid: object.metadata.uid,
      body: allocatedIP(object) ? withClusterIP(body, allocatedIP(current)) : body,
      query: { fieldManager: manager },
    };
    return this.write('PUT', refOf(object), options);
  }

  private async noted(object: KubeObject): Promise<KubeObject> {
    this.made.set(objectId(object), refOf(object));
    if (groupKind(object) === 'Namespace') this.settledNamespaces.add(object.metadata.name);
    if (groupKind(object) === groupKind(CRD) && !object.metadata.deletionTimestamp) await this.kinds.learn(object);
    return object;
  }
}

/** Whether this is the answer to the update that took an object's last finalizer. */
function isGone({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined && !metadata.finalizers && !metadata.deletionGracePeriodSeconds;
}

function withoutServerFields({ metadata }: KubeObject): KubeObject['metadata'] {
  const { name, namespace, generateName, labels, annotations, finalizers, ownerReferences } = metadata;
  return { name, namespace, generateName, labels, annotations, finalizers, ownerReferences };
}

function allocatedIP(object: KubeObject): string | undefined {
  const address = groupKind(object) === 'Service' ? object['spec']?.clusterIP : undefined;
  return address && address !== 'None' ? address : undefined;
}

function withClusterIP(service: KubeObject, clusterIP: string | undefined): KubeObject {
  return { ...service, spec: { ...service['spec'], clusterIP, clusterIPs: undefined } };
}
