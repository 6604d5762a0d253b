export type Source = 'audit' | 'watch' | 'snapshot' | 'manifests';

/** All that ordering needs to know of a record, so that a long log can be ordered without its bodies. */
export interface RecordHead {
  /** Equal for the same record in overlapping files or repeated batches. */
  key: string;
  file: string;
  line: number;
  source: Source;
  /** `seen`: shown by a read or a snapshot. `removed`: a watch says that it left storage. */
  operation: 'create' | 'update' | 'delete' | 'delete-collection' | 'seen' | 'removed';
  apiVersion: string;
  /** Absent if the record names only the plural. */
  kind?: string;
  plural?: string;
  namespace?: string;
  /** Empty for a collection, and for a generated name that the record does not show. */
  name: string;
  subresource?: string;
  time?: string;
  actor?: string;
  manager?: string;
  refusal?: { code: number; reason: string; message: string };
  /** What the body is: the stored object, the object as sent, a patch, or metadata alone. Absent without a body. */
  form?: 'object' | 'request' | 'patch' | 'metadata';
  digest?: string;
  uid?: string;
  resourceVersion?: string;
  createdAt?: string;
  deletedAt?: string;
  /** Whether finalizers would delay a deletion. Absent if the record does not say. */
  finalizers?: boolean;
  /** A patch adds or removes single finalizers, so only its result says whether any are left. */
  editsFinalizers?: true;
  /** The body has `managedFields`. */
  managed?: true;
  /** Of a watch event: the latest time in `managedFields`, and who wrote then. */
  lastWrite?: { time: string; managers: string[] };
  /** A grace period is running, as for a Pod. */
  graceful?: true;
  /** What the deletion of a Pod asked for, in seconds. Absent if the log does not hold its options. */
  gracePeriod?: number | 'default';
  /** The body shows no change: it is from the List that a watch starts from, or that a `deletecollection` answers with. */
  listed?: true;
  /** Of a `delete-collection`. */
  selectors?: { labels?: string; fields?: string };
  /** Of a CustomResourceDefinition. */
  defines?: {
    group: string;
    kind: string;
    plural: string;
    shortNames?: string[];
    namespaced: boolean;
    replicasPath?: string;
  };
  /** The hashes that stand for Secret values in the body. */
  secrets?: string[];
}

export interface LogRecord {
  head: RecordHead;
  /** JSON text, with Secret values already hashed. */
  body?: string;
}

/** A record as a format's reader gives it, before its body is hashed and described. */
export interface Draft extends Omit<RecordHead, 'key' | 'file' | 'line'> {
  body?: unknown;
  /** What a refused write sent. It is never stored. */
  refusedBody?: unknown;
  /** The request's own id, where the format has one. */
  requestId?: string;
}

/**
 * In arrival order. The n-th head, from 0, has position n. A head may be made anew each time that it is asked for, with
 * getters for fields. Only those of snapshots are sure to be plain objects, which can be spread.
 */
export interface HeadList extends Iterable<RecordHead> {
  readonly length: number;
  at(position: number): RecordHead | undefined;
}

/** A fixed prefix of one log. */
export interface RecordStore {
  heads(): HeadList;
  /** In the order asked. Never asked for more than 500 at once. */
  bodies(positions: number[]): Promise<(string | undefined)[]>;
}

export function hasWholeBody(head: RecordHead): boolean {
  return head.form === 'object' || head.form === 'request';
}

/** NaN unless the resourceVersion is a number, as etcd's are. */
export function versionOf(head: RecordHead): number {
  return head.resourceVersion ? Number(head.resourceVersion) : NaN;
}
