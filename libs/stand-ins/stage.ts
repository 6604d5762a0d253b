import { formatTime, type Cluster, type Draft, type Struct } from '#cluster';
import { ApiError, idOf, objectId, type KubeObject, type ObjectKey, type ObjectMeta, type ObjectType } from '#kube';
import type { OutsideWork } from './outside-work.js';
import type { RecordedPart } from './recorded-writes.js';

export const CONTROLLER_MANAGER = 'kube-controller-manager';
export const KUBELET = 'kubelet';
export const SCHEDULER = 'kube-scheduler';
export const CLOUD_CONTROLLER = 'cloud-controller-manager';

/** The field managers that stand-ins write as. */
export const STAND_IN_MANAGERS = [CONTROLLER_MANAGER, KUBELET, SCHEDULER, CLOUD_CONTROLLER];

export type IsRecorded = (id: string, part: RecordedPart) => boolean;

/** Thrown when the garbage collector takes a child at once, so that making it again would never end. */
export class ChildCollected extends Error {}

/** What one player may see and do in one turn. */
export class Stage {
  /** When the player wants another turn although nothing changes. */
  againAtMs: number | undefined;
  /** Whether it left something undone because the log is yet to do it. */
  hasDeferred = false;

  constructor(
    readonly cluster: Cluster,
    readonly outside: OutsideWork,
    readonly nowMs: number,
    private readonly isRecorded: IsRecorded,
  ) {}

  get timestamp(): string {
    return formatTime(this.nowMs);
  }

  /** Whether the time has come. If not, the player gets another turn when it has. */
  hasReached(atMs: number): boolean {
    if (!(atMs > this.nowMs)) return true;
    this.againAtMs = Math.min(atMs, this.againAtMs ?? Infinity);
    return false;
  }

  isStatusLeftToOthers(object: KubeObject): boolean {
    return this.awaitsLog(objectId(object), 'status') || this.outside.hasAnswered(object);
  }

  /** Whether the stand-ins are to make and delete the object's children. From a yes on, they are theirs. */
  takeChildren(parent: KubeObject): boolean {
    const id = objectId(parent);
    if (this.awaitsLog(id, 'children')) return false;
    if (this.outside.keepsChildren(parent, this.isStatusLeftToOthers(parent))) return false;
    this.outside.forgetChildren(id);
    return true;
  }

  /** Nothing if the name is taken, the log is yet to create the object, or the server refuses it. */
  create(draft: Draft & { metadata: ObjectKey }, manager = CONTROLLER_MANAGER): KubeObject | undefined {
    const { metadata } = draft;
    if (this.cluster.get(draft, metadata) || this.awaitsLog(idOf(draft, metadata), 'object')) return undefined;
    const created = unlessRefused(() => this.cluster.create(draft, { manager }));
    if (created && !this.cluster.get(draft, metadata)) throw new ChildCollected();
    return created;
  }

  /** Replaces top-level fields. */
  update(object: KubeObject, fields: Struct, manager = CONTROLLER_MANAGER): KubeObject {
    return this.cluster.put({ ...object, ...fields }, { manager });
  }

  updateMetadata(object: KubeObject, metadata: Partial<ObjectMeta>): KubeObject {
    return this.update(object, { metadata: { ...object.metadata, ...metadata } });
  }

  /** Does nothing if the status is left to others. */
  setStatus(object: KubeObject, status: Struct, manager = CONTROLLER_MANAGER): void {
    if (this.isStatusLeftToOthers(object)) return;
    this.outside.forgetAnswer(objectId(object));
    this.cluster.put({ ...object, status }, { manager, subresource: 'status' });
  }

  delete(object: KubeObject): void {
    unlessRefused(() => this.cluster.delete(object, object.metadata, { propagationPolicy: 'Background' }));
  }

  /** In the namespace of `neighbour`. */
  getBeside(neighbour: KubeObject, type: ObjectType, name: string): KubeObject | undefined {
    return this.cluster.get(type, { namespace: neighbour.metadata.namespace, name });
  }

  private awaitsLog(id: string, part: RecordedPart): boolean {
    const isRecorded = this.isRecorded(id, part);
    if (isRecorded) this.hasDeferred = true;
    return isRecorded;
  }
}

/** A recorded object is never validated, so what is made from it may be refused. */
export function unlessRefused<T>(request: () => T): T | undefined {
  try {
    return request();
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}
