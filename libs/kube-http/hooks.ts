import type { Change } from '#cluster';
import type { ApiError, Fault, KubeObject, ObjectType } from '#kube';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'apply' | 'delete' | 'deletecollection';

/** One request for a resource. Discovery, OpenAPI and reviews are not calls. */
export interface ApiCall {
  verb: Verb;
  type: ObjectType;
  /** The `groupKind` under which the objects are stored. */
  kind: string;
  namespace?: string;
  name?: string;
  subresource?: string;
  labelSelector?: string;
  fieldSelector?: string;
  dryRun: boolean;
  userAgent: string;
  manager: string;
  /** As JSON, whatever it was sent as. */
  body?: unknown;
}

export interface ApiOutcome {
  code: number;
  error?: ApiError;
  injected?: Fault['when'];
  /** What the call read or wrote, also when an injected fault kept it from the client. */
  object?: KubeObject;
  /** What the call changed, garbage collection included. */
  changes: Change[];
}

export type { Fault };

/** Lets the owner of a server see what its clients do, and treat them as badly as a real cluster may. */
export interface ServerHooks {
  /** Runs before each call, which waits for it. */
  intercept?(call: ApiCall): Fault | undefined | Promise<Fault | undefined>;
  /** Runs after each call and before its answer is sent; for a watch, when it opens. */
  onCall?(call: ApiCall, outcome: ApiOutcome): void;
  /** A request for a resource that is not served, usually for want of a CRD. */
  onUnserved?(method: string, path: string): void;
  /** The order of a List, and of a watch's initial events. */
  orderList?(items: KubeObject[], call: ApiCall): KubeObject[];
  /** A kind's events keep their order. `Infinity` holds an event until `releaseWatchEvents`. */
  watchDelayMs?(kind: string, change: Change): number;
  onChange?(change: Change): void;
}

export interface OpenWatch {
  kind: string;
  type: ObjectType;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

/** Times are `performance.now()`, or 0 for never. Leases do not move them: a leader renews its own for ever. */
export interface Activity {
  requests: number;
  /** Requests not yet answered, other than open watches. */
  inFlight: number;
  lastRequestAtMs: number;
  lastWatchEventAtMs: number;
  /** Events that are delayed, or not yet written to a socket. Those that are held do not count. */
  pendingWatchEvents: number;
  watches: OpenWatch[];
}
