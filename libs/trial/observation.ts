// What a trial yields. It is data alone: an oracle can be given one that was written by hand.
import type { Change, Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import type { ApiError, KubeObject, ObjectRef, ObjectType } from '#kube';
import type { ListOptions } from '#sdk';
import type { Controller, QueueKey } from './controller.js';
import type { Schedule } from './schedule.js';

/** One change to the cluster, and who made it. */
export interface Write extends Change {
  /** Its index in `Observation.writes`. */
  position: number;
  atMs: number;
  /** Absent for an outside writer. */
  by: Invocation | undefined;
  /** The outside writer is a stand-in for Kubernetes, and not the log. */
  byStandIn: boolean;
  /** The recorded event that it came from, or followed. */
  event: HistoryEvent | undefined;
  /** What the watches did with it, where that can be seen. */
  handlings: Handling[] | undefined;
}

/** What one watch did with a change. */
export interface Handling {
  controller: Controller;
  /** The watch is the one on the controller's own kind, as `For` sets up. */
  isPrimary: boolean;
  filtered: boolean;
  /** One for each object that a map function was called on. */
  maps: Invocation[];
  queued: QueueKey[];
}

/** A get (with `id`) or a List (with `query`). It saw the writes before `position`. */
export interface Read {
  kind: string;
  type: ObjectType;
  id: string | undefined;
  query: ListOptions | undefined;
  position: number;
  items: readonly KubeObject[];
  /** Not a read but a write, which takes the object to stay as written. */
  implied: boolean;
  location?: SourceLocation;
}

/** A line of the reconciler's own code. */
export interface SourceLocation {
  file: string;
  line: number;
  function: string;
}

/** Where it crashed, if that is known. */
export interface Place {
  location?: SourceLocation;
  stack?: string;
}

export type Verb = 'get' | 'list' | 'create' | 'update' | 'patch' | 'apply' | 'delete';

/** A write that was tried, or a read from the server that failed. */
export interface Request {
  verb: Verb;
  ref: ObjectRef;
  onStatus: boolean;
  /** The field manager, where the reconciler chooses it by itself. */
  manager?: string;
  /** The object as stored afterwards; for a refused write, as it was sent, if that is known. */
  object?: KubeObject;
  /** The status that an update carried, if the server did not end up with it. */
  unsavedStatus?: unknown;
  error?: ApiError;
  injected?: true;
  /** It was refused after the caller had read something out of date. */
  raced?: boolean;
  /** A program sent it before it watched anything. */
  atStartup?: boolean;
  location?: SourceLocation;
}

export interface Failure {
  message: string;
  /** The server's reason, if the error is one of its answers. */
  reason?: string;
  /** The request whose error was passed on. */
  request?: Request;
  /** The reconciler has asked for no retry. */
  isTerminal?: boolean;
  /** Set for what Go would panic on. `what` completes "The reconcile of … ". */
  panic?: Place & { cause: string; what: string };
}

/** One run of the reconciler's own code: a reconcile, a map function or a filter. */
export interface Invocation {
  /** Set for a reconcile. Where the driver cannot see reconciles, it is inferred from what was written. */
  key: QueueKey | undefined;
  /** The object given to a map function or a filter. */
  argument: KubeObject | undefined;
  startedMs: number;
  event: HistoryEvent | undefined;
  /** Which of the reconciler's starts it belongs to. */
  start: number;
  reads: Read[];
  requests: Request[];
  writes: Write[];
  failure: Failure | undefined;
  drewRandom: boolean;
  /** True wherever that cannot be ruled out. */
  readClock: boolean;
  /** When the key is due to run again after an error, and when at its own request. */
  retryAtMs: number | undefined;
  requeueAtMs: number | undefined;
}

export interface Reconcile extends Invocation {
  key: QueueKey;
}

/** What a program's work queues have counted since it started. */
export interface QueueMetrics {
  added: number;
  /** Errors that are retried. */
  errors: number;
  /** Reconciles that asked to be run again later. */
  timers: number;
  /** The line of its output that most likely holds the last error. */
  lastError?: string;
}

/** A moment at which the reconciler was idle. */
export interface Checkpoint {
  /** How many writes and reconciles came before it. */
  position: number;
  reconciles: number;
  atMs: number;
  /** The last event that had been applied. */
  event: HistoryEvent | undefined;
  /** How often the reconciler had been started. */
  starts: number;
  /** How many keys were waiting for a retry, and how many of those after a fault or a race. */
  retries: number;
  passingRetries: number;
  /** Whether the stand-ins had more to do, or the reconciler was in the middle of something. */
  isBusy: boolean;
  /** The keys that were kept out of the queue, because they loop. */
  suspended: ReadonlySet<QueueKey>;
  /** Whether the reconciler held state that a fresh start would lack. */
  remembers: boolean;
  metrics: QueueMetrics | undefined;
}

/** Writing without end. `writes` are the last ones, with those of any key that ran nearly as often. */
export interface Loop {
  /** Empty where reconciles cannot be seen. */
  keys: QueueKey[];
  writes: Write[];
}

/** A crash that cannot be put down to one reconcile. */
export interface Exit extends Place {
  cause: string;
  message: string;
  atMs: number;
  event: HistoryEvent | undefined;
}

/** A trial is cut short if the reconciler cannot be brought to be idle. */
export type Ending = 'idle' | 'exited' | 'looping';

export interface Observation {
  schedule: Schedule;
  controllers: readonly Controller[];
  /** The cluster at `beginning` and at `end`. */
  initial: Cluster;
  final: Cluster;
  /** Before the reconciler started. */
  beginning: Checkpoint;
  checkpoints: Checkpoint[];
  end: Checkpoint;
  ending: Ending;
  writes: Write[];
  /** Without the turns of a quick poll that only repeat the one before. */
  reconciles: Reconcile[];
  reconcileCount: number;
  /** The map functions and filters that failed or sent requests. */
  handlers: Invocation[];
  /** Each key's last reconcile since the last start. */
  latest: Map<QueueKey, Reconcile>;
  /** The keys that wait for a retry at the end. */
  retrying: Set<QueueKey>;
  /** Whether a timer fell due after the end. */
  hasTimers: boolean;
  loops: Loop[];
  exits: Exit[];
  /** Terminating objects whose name a later event needed, and which were removed by force for that. */
  heldNames: { object: KubeObject; at: Checkpoint }[];
  /** The events that found nothing to change, and why. */
  skipped: Map<HistoryEvent, string>;
  /** The creations that found the reconciler's object in their place, and were applied to that. */
  merged: Set<HistoryEvent>;
  /** The events that had to wait for the reconciler. */
  waited: Set<HistoryEvent>;
  /** The events that came while the reconciler was busy, down or deaf. */
  early: Set<HistoryEvent>;
  /** The kinds that it watched, and where reads cannot be seen, all that it asked the server for. */
  watchedKinds: Set<string>;
  requestedKinds: Set<string>;
  /** What the services outside made up in answer to its writes, such as ids, but for what it has deleted since. */
  handedOut?: ReadonlySet<string>;
  /** The end of what a program printed. */
  output: string | undefined;
}
