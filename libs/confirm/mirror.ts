import {
  Cluster,
  type ApplyOptions,
  type Change,
  type ClusterEnvironment,
  type DeleteOptions,
  type Draft,
  type PatchOptions,
  type WriteOptions,
} from '#cluster';
import {
  groupKind,
  idOf,
  isMap,
  objectId,
  refOf,
  type KubeObject,
  type ObjectKey,
  type ObjectRef,
  type ObjectType,
} from '#kube';
import type { SyncStore } from './bridge.js';
import { inCreationOrder } from './creation-order.js';
import { RealServerError } from './real-api.js';

const PATCH_TYPES = { merge: 'merge-patch', json: 'json-patch', strategic: 'strategic-merge-patch' };
// Older than any object of a real server, whose own start uses up hundreds of versions.
const STALE_VERSION = '2';
/** Nothing here could answer a real server that called them, so they are kept from it. */
const CALLS_OUT = /^((Validating|Mutating)WebhookConfiguration|APIService)$/;
const holders = new WeakMap<SyncStore, Mirror>();

/**
 * A cluster whose every write goes to a real API server, which alone accepts or refuses it, and which holds what that
 * server answered. Reads need no request, as with an informer. Times stay virtual, garbage collection is worked out
 * here and carried out there, and a fork is an ordinary simulated cluster.
 */
export class Mirror extends Cluster {
  private listener?: (change: Change) => void;
  private collectedChanges: Change[] = [];
  private readonly realVersions = new Map<string, string>();

  /** Takes the server over, and fills it with the objects of `initial`. */
  constructor(
    private readonly shared: SyncStore,
    initial: Cluster,
    private readonly environment: ClusterEnvironment,
  ) {
    super({ nowMs: () => environment.nowMs(), seed: environment.seed });
    super.onChange = (change) => {
      if (change.collected) this.collectedChanges.push(change);
      this.listener?.(change);
    };
    holders.set(shared, this);
    shared.wipe();
    for (const object of inCreationOrder(initial.all())) this.put(initial.withManagedFields(object));
  }

  private get store(): SyncStore {
    if (holders.get(this.shared) !== this) throw new RealServerError('it needs two clusters at the same time');
    return this.shared;
  }

  override get onChange(): ((change: Change) => void) | undefined {
    return this.listener;
  }

  override set onChange(listener: ((change: Change) => void) | undefined) {
    this.listener = listener;
  }

  override create(draft: Draft, options: WriteOptions = {}): KubeObject {
    if (staysHere(draft, options)) return super.create(draft, options);
    return this.absorb(this.store.create(...this.identified(draft, options.manager)));
  }

  override update(draft: Draft, options: WriteOptions = {}): KubeObject {
    if (staysHere(draft, options)) return super.update(draft, options);
    const { manager, subresource } = options;
    const ref = refOf(draft as KubeObject);
    const body = this.withRealVersion(ref, draft);
    return this.absorb(this.store.write('PUT', ref, { body, subresource, query: { fieldManager: manager } }));
  }

  override patch(type: ObjectType, key: ObjectKey, patch: unknown, given: PatchOptions = {}): KubeObject {
    if (staysHere(type, given)) return super.patch(type, key, patch, given);
    const { type: style = 'merge', manager, subresource } = given;
    const ref = refTo(type, key);
    const options = { body: this.withRealVersion(ref, patch), subresource, query: { fieldManager: manager } };
    return this.absorb(
      this.store.write('PATCH', ref, { ...options, contentType: `application/${PATCH_TYPES[style]}+json` }),
    );
  }

  override apply(draft: Draft, given: ApplyOptions): KubeObject {
    if (staysHere(draft, given)) return super.apply(draft, given);
    const { manager, force, subresource } = given;
    const ref = refOf(draft as KubeObject);
    const uid = this.get(ref, ref) ? undefined : this.environment.identify?.(draft as KubeObject)?.uid;
    const options = {
      body: this.withRealVersion(ref, draft),
      subresource,
      uid,
      query: { fieldManager: manager, force: String(!!force) },
    };
    return this.absorb(this.store.write('PATCH', ref, { ...options, contentType: 'application/apply-patch+yaml' }));
  }

  override delete(type: ObjectType, key: ObjectKey, options: DeleteOptions = {}): KubeObject {
    if (staysHere(type, options)) return super.delete(type, key, options);
    const { propagationPolicy, preconditions } = options;
    const ref = refTo(type, key);
    const last = this.get(ref, ref);
    const resourceVersion = preconditions?.resourceVersion && this.realVersion(ref, preconditions.resourceVersion);
    const kept = this.store.delete(ref, {
      propagationPolicy,
      preconditions: preconditions && { ...preconditions, resourceVersion },
    });
    if (kept) return this.absorb(kept);
    super.remove(ref, ref);
    this.collectThere();
    return last!;
  }

  override put(draft: Draft, { manager }: WriteOptions = {}): KubeObject {
    if (staysHere(draft)) return super.put(draft, { manager });
    const { creationTimestamp, deletionTimestamp, generation } = draft.metadata;
    const answer = this.store.put(withoutConversion(draft as KubeObject), manager);
    return this.absorb(answer, {
      creationTimestamp,
      deletionTimestamp,
      generation: generation ?? answer.metadata.generation,
    });
  }

  override remove(type: ObjectType, key: ObjectKey): void {
    super.remove(type, key);
    this.collectThere();
    this.store.remove(refTo(type, key), refTo(type, key));
  }

  private identified(draft: Draft, manager: string | undefined): Parameters<SyncStore['create']> {
    const object = draft as KubeObject;
    const { name, uid, clusterIP } = this.environment.identify?.(object) ?? {};
    const isNameFree = name !== undefined && !draft.metadata.name && !this.get(draft, { ...draft.metadata, name });
    const isUidFree = uid !== undefined && !this.all().some(({ metadata }) => metadata.uid === uid);
    const wantsAddress =
      groupKind(draft) === 'Service' && !draft['spec']?.clusterIP && draft['spec']?.type !== 'ExternalName';
    return [
      isNameFree ? { ...object, metadata: { ...object.metadata, name } } : object,
      {
        manager,
        uid: isUidFree ? uid : undefined,
        clusterIP: wantsAddress && clusterIP !== 'None' ? clusterIP : undefined,
      },
    ];
  }

  private absorb(answer: KubeObject, recorded: Partial<KubeObject['metadata']> = {}): KubeObject {
    const { resourceVersion, deletionTimestamp } = answer.metadata;
    this.realVersions.set(objectId(answer), resourceVersion!);
    const now = new Date(this.environment.nowMs()).toISOString().replace(/\.\d+/, '');
    const deletedAt =
      this.get(answer, answer.metadata)?.metadata.deletionTimestamp ?? recorded.deletionTimestamp ?? now;
    const metadata = {
      ...answer.metadata,
      creationTimestamp: undefined,
      ...recorded,
      deletionTimestamp: deletionTimestamp && deletedAt,
    };
    const stored = super.put({ ...answer, metadata });
    this.collectThere();
    return stored;
  }

  private collectThere(): void {
    for (const { id, before, after } of this.collectedChanges.splice(0)) {
      if (after) this.realVersions.set(id, this.store.put(after).metadata.resourceVersion!);
      else this.store.remove(refOf(before!), refOf(before!));
    }
  }

  private realVersion(ref: ObjectRef, version: unknown): string {
    const isCurrent = version === this.get(ref, ref)?.metadata.resourceVersion;
    return (isCurrent && this.realVersions.get(idOf(ref, ref))) || STALE_VERSION;
  }

  /** The body, with the real server's number for the version that it holds itself to. */
  private withRealVersion(ref: ObjectRef, body: unknown): unknown {
    if (Array.isArray(body)) {
      return body.map((step) =>
        step?.path === '/metadata/resourceVersion' ? { ...step, value: this.realVersion(ref, step.value) } : step,
      );
    }
    if (!isMap(body) || !isMap(body['metadata']) || !body['metadata']['resourceVersion']) return body;
    return {
      ...body,
      metadata: { ...body['metadata'], resourceVersion: this.realVersion(ref, body['metadata']['resourceVersion']) },
    };
  }
}

function refTo({ apiVersion, kind }: ObjectType, { namespace, name }: ObjectKey): ObjectRef {
  return { apiVersion, kind, namespace, name };
}

function staysHere({ kind }: ObjectType, { dryRun = false } = {}): boolean {
  return dryRun || CALLS_OUT.test(kind);
}

function withoutConversion(object: KubeObject): KubeObject {
  return object.kind === 'CustomResourceDefinition'
    ? { ...object, spec: { ...object['spec'], conversion: undefined } }
    : object;
}
