import { builtinKinds, type ApiError, type KindInfo, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import { modelsOf } from './kind-model.js';
import { withManagedFields } from './ownership/ledger.js';
import { Server } from './server.js';
import type {
  ApplyOptions,
  Change,
  ClusterEnvironment,
  DeleteOptions,
  Draft,
  ListOptions,
  PatchOptions,
  WriteOptions,
} from './types.js';
import { apply } from './writes/apply.js';
import { collect } from './writes/collect.js';
import { create } from './writes/create.js';
import { deleteObject } from './writes/delete.js';
import { patch } from './writes/patch.js';
import { put, redo, remove, restore, touch } from './writes/recorded.js';
import { update } from './writes/update.js';

/**
 * A Kubernetes API server in memory. Every call is synchronous, and a refusal is an ApiError. Returned objects are
 * shared, so a caller copies one before changing it; arguments are never changed. Garbage collection is done by the
 * time that the write which caused it returns.
 */
export class Cluster {
  private readonly server: Server;

  constructor(env: ClusterEnvironment, parent?: Cluster) {
    this.server = parent ? parent.server.fork(env) : new Server(env);
  }

  /** Called after each change, in order. It may read the cluster, but not write to it. */
  get onChange(): ((change: Change) => void) | undefined {
    return this.server.onChange;
  }

  set onChange(listener: ((change: Change) => void) | undefined) {
    this.server.onChange = listener;
  }

  get size(): number {
    return this.server.store.size;
  }

  get resourceVersion(): number {
    return this.server.resourceVersion;
  }

  /** An independent cluster with the same objects and no listener. Its cost does not grow with their number. */
  fork(env: ClusterEnvironment = this.server.env): Cluster {
    return new Cluster(env, this);
  }

  /** Nothing for a kind that is neither built in nor defined by a stored CRD. Such a kind is still accepted. */
  kindOf(type: ObjectType): KindInfo | undefined {
    const { origin, info } = this.server.model(type);
    return origin === 'unknown' ? undefined : info;
  }

  isSchemaless(type: ObjectType): boolean {
    return this.kindOf(type)?.schema === undefined;
  }

  /** What discovery lists: built-in kinds, those of CRDs, and any other of which an object is stored. */
  kinds(): KindInfo[] {
    const { store } = this.server;
    const custom = [...store.definitions.values()].flatMap(modelsOf).map(({ info }) => info);
    const unknown = store
      .kinds()
      .flatMap((kind) => store.list(kind, { limit: 1 }))
      .filter((object) => !this.kindOf(object))
      .map((object) => ({ ...this.server.model(object).info, namespaced: Boolean(object.metadata.namespace) }));
    return [...builtinKinds, ...custom, ...unknown];
  }

  get(type: ObjectType, key: ObjectKey): KubeObject | undefined {
    return this.server.find(this.server.model(type), key);
  }

  /** Sorted by namespace and name. */
  list(type: ObjectType, options: ListOptions = {}): readonly KubeObject[] {
    const { name, info } = this.server.model(type);
    return this.server.store.list(name, info.namespaced ? options : { ...options, namespace: undefined });
  }

  all(): KubeObject[] {
    const { store } = this.server;
    return store.kinds().flatMap((kind) => store.list(kind, {}));
  }

  create(object: Draft, options: WriteOptions = {}): KubeObject {
    return this.collected(create(this.server, object, options));
  }

  update(object: Draft, options: WriteOptions = {}): KubeObject {
    return this.collected(update(this.server, object, options));
  }

  patch(type: ObjectType, key: ObjectKey, body: unknown, options: PatchOptions = {}): KubeObject {
    return this.collected(patch(this.server, type, key, body, options));
  }

  /** Server-side apply. */
  apply(object: Draft, options: ApplyOptions): KubeObject {
    return this.collected(apply(this.server, object, options));
  }

  /** Returns the object's last state. Finalizers may keep it. */
  delete(type: ObjectType, key: ObjectKey, options: DeleteOptions = {}): KubeObject {
    return this.collected(deleteObject(this.server, type, key, options));
  }

  /**
   * A recorded write, which is never refused. It creates or replaces, status included, keeps the UID, times and
   * addresses that it is given, and fills in the rest. A new object's `managedFields` are kept, not copied.
   */
  put(object: Draft, options: Omit<WriteOptions, 'dryRun'> = {}): KubeObject {
    return this.collected(put(this.server, object, options));
  }

  /**
   * Gives an object a new resourceVersion and nothing else, as a write that changes only `managedFields` does. Returns
   * the refusal that an update of the older version gets, or nothing for an absent object.
   */
  touch(type: ObjectType, key: ObjectKey): ApiError | undefined {
    return this.collected(touch(this.server, type, key));
  }

  /** A recorded removal: finalizers do not stop it, and an absent object is no error. */
  remove(type: ObjectType, key: ObjectKey): void {
    this.collected(remove(this.server, type, key));
  }

  /** Rolls one key back to an object that a cluster returned earlier, or to nothing. Nobody is told. */
  restore(type: ObjectType, key: ObjectKey, object: KubeObject | undefined): void {
    restore(this.server, type, key, object);
  }

  /** Repeats a change that another cluster made, on a copy of what that one held just before. Nobody is told. */
  redo(change: Change): void {
    redo(this.server, change);
  }

  /** Stored objects carry no `managedFields`. This works them out for any object that a cluster returned. */
  withManagedFields(object: KubeObject): KubeObject {
    return withManagedFields(object);
  }

  private collected<T>(result: T): T {
    collect(this.server);
    return result;
  }
}
