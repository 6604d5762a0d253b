import type { KubeObject, ObjectKey, ObjectMeta, ObjectType } from '../kube/object.js';

/** An object to write. It needs a `name`, or a `generateName`. */
export interface NewObject extends ObjectType {
  metadata: Partial<ObjectMeta>;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as in KubeObject
  [field: string]: any;
}

export interface ListOptions {
  namespace?: string;
  /** Labels that must all match, or a selector such as `tier in (web),!canary`. */
  labels?: Record<string, string> | string;
  /** Values that must all match. The cache needs an index for each field; the server knows only its own few fields. */
  fields?: Record<string, string>;
}

/** What `IndexField` sets up: it lets a cached List select by `fields`. */
export interface FieldIndex extends ObjectType {
  field: string;
  values(object: KubeObject): string[] | undefined;
}

export interface PatchOptions {
  /** `merge` unless given. */
  type?: 'merge' | 'json' | 'strategic';
  subresource?: 'status';
}

export interface ApplyOptions {
  fieldManager: string;
  force?: boolean;
  subresource?: 'status';
}

export interface DeleteOptions {
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
  preconditions?: { uid?: string; resourceVersion?: string };
}

/** What a read returns is the caller's own copy. */
export interface Reader {
  get<T = KubeObject>(type: ObjectType, key: ObjectKey): Promise<T | undefined>;
  list<T = KubeObject>(type: ObjectType, options?: ListOptions): Promise<T[]>;
}

/** Reads come from the cache, in no fixed order. A failed call throws the server's `code`, `reason` and `message`. */
export interface Client extends Reader {
  /** Like `update` and `updateStatus`, overwrites `object` with the server's answer and returns it. */
  create<T extends NewObject>(object: T): Promise<T & KubeObject>;
  update<T extends NewObject>(object: T): Promise<T & KubeObject>;
  updateStatus<T extends NewObject>(object: T): Promise<T & KubeObject>;
  patch(type: ObjectType, key: ObjectKey, patch: unknown, options?: PatchOptions): Promise<KubeObject>;
  apply(object: NewObject, options: ApplyOptions): Promise<KubeObject>;
  /** An absent object is no error. */
  delete(type: ObjectType, key: ObjectKey, options?: DeleteOptions): Promise<void>;
}

export interface Context {
  client: Client;
  /** Reads from the server: never stale, sorted, and able to fail. */
  live: Reader;
  /** Seeded. Both ends are included. */
  random: { int(min: number, max: number): number };
  /** The virtual clock. */
  now(): Date;
  /** Lasts between calls, until a restart. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- holds whatever the module keeps
  memory: Map<any, any>;
  /** Adds a line to the trace. */
  log(...values: unknown[]): void;
}

export interface WatchEvent {
  type: 'create' | 'update' | 'delete';
  object: KubeObject;
  old?: KubeObject;
}

export interface Source extends ObjectType {
  /** Return false to drop the event. */
  filter?(event: WatchEvent): boolean;
}

export interface Watch extends Source {
  /** The keys to reconcile. An update calls it on the old and on the new object. Throwing loses the event. */
  map(object: KubeObject, ctx: Context): ObjectKey[] | undefined | Promise<ObjectKey[] | undefined>;
}

export interface InvariantContext {
  /** The object as outside writers left it. */
  input: KubeObject | null;
  cluster: {
    get(apiVersion: string, kind: string, namespace: string | undefined, name: string): KubeObject | null;
    list(apiVersion: string, kind: string, namespace?: string): KubeObject[];
  };
}

export interface Invariant {
  name: string;
  for: ObjectType;
  /** It must hold after every write, in the middle of a rollout too, and not only when all is idle. */
  always?: boolean;
  /** Returns what is wrong, or nothing. */
  check(object: KubeObject, context: InvariantContext): string | undefined;
}

/** A difference that is meant. It covers the findings that match all that it gives. */
export interface Expectation {
  /** A kind of divergence, such as `history-dependent`. */
  kind: string;
  cause?: string;
  /** The kind of the object that differs, or else of the subject. */
  for?: ObjectType;
  /** A field, with all that lies below it. */
  path?: string;
  /** A CEL expression over `object`. */
  when?: string;
  reason: string;
}

export interface Result {
  requeueAfterMs?: number;
}

export interface Reconciler {
  name: string;
  version?: string;
  /** One line, shown by `relist reconcilers`. */
  description?: string;
  /** Its users and field managers in recorded logs. Their writes are not replayed. */
  actor?: string | string[];
  for: Source;
  /** An event on one of these maps to its controlling owner. */
  owns?: Source[];
  watches?: Watch[];
  indexes?: FieldIndex[];
  /** With `priority`, controller-runtime's default since 0.23, an event takes the place of a key's waiting timer. */
  queue?: 'priority';
  invariants?: Invariant[];
  expect?: Expectation[];
  /** Plays Kubernetes' own controllers and the kubelet, so that workloads become ready. */
  standIns?: boolean;
  /** Reconcilers that share the cluster. */
  alongside?: Reconciler[];
  /** Throwing retries, after 5 ms doubling to 1,000 s, unless it is a `TerminalError`. */
  reconcile(key: ObjectKey, ctx: Context): Result | void | Promise<Result | void>;
}

export interface OutsideRequest {
  method: string;
  url: string;
  /** By lower-case name. */
  headers: Record<string, string>;
  body: string;
}

export interface OutsideResponse {
  /** 200 unless given. */
  status?: number;
  headers?: Record<string, string>;
  /** Text and bytes are sent as they are, and anything else as JSON. */
  body?: unknown;
}

export interface OutsideContext {
  /** Lasts for the trial, through the operator's restarts. */
  memory: Context['memory'];
  /** The virtual clock. */
  now(): Date;
}

/** Plays the services that an operator in WebAssembly calls. Nothing means that the connection is refused. */
export type Outside = (
  request: OutsideRequest,
  ctx: OutsideContext,
) => OutsideResponse | undefined | Promise<OutsideResponse | undefined>;
