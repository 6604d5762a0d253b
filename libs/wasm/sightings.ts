import type { ObjectKey, ObjectType } from '#kube';
import type { ApiCall, ApiOutcome } from '#kube-http';

/**
 * What a guest reports, in the order in which it happens. A reconcile or a call of a handler has an `id`, unique within
 * one process, and what it does has that id as `by`. So has what a goroutine that it started does, even after its end.
 */
export type Sighting =
  | ReconcileStarted
  | ReconcileEnded
  | HandlerStarted
  | HandlerEnded
  | KeyQueued
  | CachedGet
  | CachedList
  | ApiRequestMade
  | OutsideRequestMade
  | Exit;

/** A line of the operator's own code, not generated. The file is relative to where it was built. */
export interface SourceLocation {
  file: string;
  line: number;
  function: string;
}

/** A controller of controller-runtime, or a plain work queue. */
export interface ControllerInfo {
  /** A name that is taken gets `#2`, `#3` and so on. */
  name: string;
  /** What its keys are of: its `For`, or else what its reconciles get by their key, or else what queues its own key. */
  type?: ObjectType;
}

/** One event handler on one informer. */
export interface HandlerInfo {
  handler: number;
  type: ObjectType;
  /** Known for controller-runtime's. Any other handler may queue keys for several. */
  controller?: string;
}

export interface ReconcileStarted {
  what: 'reconcile-started';
  id: number;
  controller: string;
  key: ObjectKey;
  type?: ObjectType;
  /** The priority queue holds a key once, so this run takes the place of any that was due later. */
  dropsTimers: boolean;
}

/** In a plain work queue, `AddRateLimited` of the key in hand is an `error` without a message. */
export type ReconcileOutcome =
  | { outcome: 'success' | 'requeue' }
  | { outcome: 'requeue-after'; delayMs: number }
  | { outcome: 'error' | 'terminal-error'; message?: string }
  | { outcome: 'panic'; message: string; stack: string };

/** Whether the operator's own code asked for them, as opposed to a logger or a client. */
export interface Inputs {
  readClock: boolean;
  drewRandom: boolean;
}

export type ReconcileEnded = Omit<ReconcileStarted, 'what'> & { what: 'reconcile-ended' } & ReconcileOutcome & Inputs;

export interface HandlerStarted extends HandlerInfo {
  what: 'handler-started';
  id: number;
  event: 'add' | 'update' | 'delete';
  key: ObjectKey;
  resourceVersion: string;
  /** For an update. In a periodic resync it equals `resourceVersion`. */
  oldResourceVersion?: string;
}

export interface HandlerEnded extends Omit<HandlerStarted, 'what'> {
  what: 'handler-ended';
  /** A predicate dropped the event. */
  filtered: boolean;
  queued: { controller: string; key: ObjectKey }[];
}

/** A key that had to wait may be reported again when its time comes, without `by`. */
export interface KeyQueued {
  what: 'queued';
  by?: number;
  controller: string;
  key: ObjectKey;
  delayMs: number;
  /** The queue's rate limiter decides the delay. */
  rateLimited: boolean;
}

export interface CachedGet {
  what: 'cached-get';
  by?: number;
  type: ObjectType;
  key: ObjectKey;
  /** Nothing if the cache has no such object. */
  resourceVersion?: string;
}

export interface CachedItem extends ObjectKey {
  resourceVersion: string;
}

export interface CachedList {
  what: 'cached-list';
  by?: number;
  type: ObjectType;
  namespace?: string;
  labelSelector?: string;
  /** controller-runtime's, on its own indexes. Only the first of several terms is applied to `items`, and no limit. */
  fieldSelector?: string;
  /** An index other than that of namespaces. */
  index?: { name: string; value: string };
  items: CachedItem[];
  location?: SourceLocation;
}

export interface ApiRequestMade {
  what: 'request';
  by?: number;
  /** An informer made it, to fill its cache. */
  isInformer: boolean;
  call: ApiCall;
  outcome: ApiOutcome;
  /** For Lists and writes. */
  location?: SourceLocation;
}

export interface OutsideRequestMade {
  what: 'outside';
  by?: number;
  method: string;
  url: string;
  /** Nothing if the connection was refused. */
  status?: number;
}

export interface Exit {
  what: 'exit';
  /** `panic` includes Go's fatal errors and a stack overflow. */
  reason: 'exited' | 'panic' | 'endless-loop' | 'out-of-memory' | 'killed';
  code: number;
  /** The reconcile or handler that was running. */
  by?: number;
  message: string;
  /** As Go prints it. */
  stack?: string;
}
