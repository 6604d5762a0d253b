import type { AnyLabelSelector, FieldSelector, KubeObject, ObjectKey, ObjectMeta, ObjectType } from '#kube';

/** An object to write. It needs a `name`, or a `generateName`. */
export interface Draft extends ObjectType {
  metadata: Partial<ObjectMeta>;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as in KubeObject
  [field: string]: any;
}

export interface Identity {
  name?: string;
  uid?: string;
  clusterIP?: string;
}

export interface ClusterEnvironment {
  nowMs(): number;
  /** Varies UIDs, generated names, cluster IPs and node ports. */
  seed: number;
  /** Asked on create, so that recorded identities can be reused. What is taken already is ignored. */
  identify?(draft: KubeObject): Identity | undefined;
}

export interface Change {
  /** As `groupKind` gives it. */
  kind: string;
  /** As `objectId` gives it. */
  id: string;
  before?: KubeObject;
  after?: KubeObject;
  resourceVersion: number;
  /** Made by garbage collection, or by the deletion of a namespace or a CRD. */
  collected?: true;
}

export interface ListOptions {
  namespace?: string;
  labels?: AnyLabelSelector;
  fields?: FieldSelector;
  limit?: number;
  /** Start behind this key. */
  after?: ObjectKey;
}

export interface WriteOptions {
  manager?: string;
  /** `status`, or a Namespace's `finalize`. */
  subresource?: string;
  dryRun?: boolean;
}

export interface PatchOptions extends WriteOptions {
  /** `merge` unless given. */
  type?: 'merge' | 'json' | 'strategic';
}

export interface ApplyOptions extends WriteOptions {
  manager: string;
  force?: boolean;
}

export interface DeleteOptions {
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
  preconditions?: { uid?: string; resourceVersion?: string };
  /** Has no effect: there is no kubelet to wait for. */
  gracePeriodSeconds?: number;
  dryRun?: boolean;
}

/** Part of a decoded built-in object. Decoding has checked its types against the generated schema. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- hundreds of Go types, known only by their schemas
export type Struct = Record<string, any>;
