import type { Change, Cluster, ClusterEnvironment } from '#cluster';
import type { HistoryEvent } from '#events';
import { formatRef, groupKind, objectId } from '#kube';
import type { ApiError, Fault, KubeObject, ObjectRef, ObjectType } from '#kube';
import type { Ability } from './ability.js';
import type { Choice, Restart } from './choice.js';
import type { Controller, QueueKey } from './controller.js';
import { Disturbances } from './disturbances.js';
import { isEventKind, isLock } from './locks.js';
import { LoopGuard } from './loop-guard.js';
import type { Checkpoint, Invocation, Observation, Place, Read, Reconcile, Write } from './observation.js';
import { failedByChance, objectOf, POLLING_MS } from './queries.js';
import type { Schedule } from './schedule.js';
import type { Session } from './session.js';

export interface WorldSetup {
  driver: { abilities: ReadonlySet<Ability>; controllers?: readonly Controller[] };
  session: Session;
  schedule: Schedule;
  /** Holds the schedule's initial objects. It is copied, and so left as it is. */
  initial: Cluster;
  seed: number;
  choices: readonly Choice[];
  clockOffsetMs?: number;
  /** At a start, informers hand over the objects with these ids first, and in this order. */
  startOrder?: readonly string[];
  /** Replaces what a List returns, to ask what the reconciler would have done. */
  overrideList?(read: Read): readonly KubeObject[] | undefined;
  /** The keys that loop in the baseline, and need not prove it again at such length. */
  looping?: ReadonlySet<QueueKey>;
  /** Collects a line for each step, for a person to read. */
  trace?: string[];
  recordsMoments?: boolean;
  /** Set for an experiment on a copy of a trial's cluster: what has been changed there, unknown to any watch. */
  differences?: readonly Change[];
  /** The trial whose cluster it starts on. Its writes so far are the first of this one's. */
  after?: { seen: Observation; at: Checkpoint };
}

/** All that a reconciler can reach in one trial, and the record of what it did there. */
export class World {
  readonly cluster: Cluster;
  readonly disturbances: Disturbances;
  readonly loopGuard: LoopGuard;
  readonly seen: Observation;
  readonly trace: string[] | undefined;
  nowMs: number;
  event: HistoryEvent | undefined;
  /** The driver counts each start of the reconciler with `restarted`. */
  starts = 0;
  /** The driver sets it while the cluster serves a request. */
  writer: Invocation | undefined;
  /** Set by a driver whose reconciler elects a leader. A lock is no part of the state that it keeps. */
  ignoresLocks = false;
  onWrite: ((write: Write) => void) | undefined;
  /** Set by the run while stand-ins play. */
  standIns: { notice(change: Change): void; readonly nextDueMs: number | undefined } | undefined;
  isStandingIn = false;
  /** Lets the cluster go on for a while, and for up to so many events, with no regard for the reconciler. */
  goOnUnseen: (events: number) => void = () => {};
  /** Applies the next event ahead of its turn. False if it may not come early. */
  applyEarly: () => boolean = () => false;
  /** Keys that are to be retried after a fault or a race. */
  readonly passingRetries = new Set<QueueKey>();

  /** With `past`, it goes on from where that world is. */
  constructor(
    readonly setup: WorldSetup,
    identify?: ClusterEnvironment['identify'],
    past?: World,
  ) {
    const { driver, session, schedule, seed } = setup;
    this.nowMs = past?.nowMs ?? schedule.startMs + (setup.clockOffsetMs ?? 0);
    this.event = (past ?? setup.after?.at)?.event;
    this.starts = (past ?? setup.after?.at)?.starts ?? 0;
    this.trace = setup.trace;
    // A program compares timestamps with the real clock.
    const nowMs = driver.abilities.has('virtual-clock') ? (): number => this.nowMs : Date.now;
    const environment = { nowMs, seed, identify };
    const from = past?.cluster ?? setup.initial;
    this.cluster = session.realCluster?.(from, environment) ?? from.fork(environment);
    this.cluster.onChange = (change) => this.record(change);
    this.disturbances = new Disturbances(setup.choices, setup.recordsMoments);
    this.loopGuard = new LoopGuard(schedule.headStart?.keys, setup.looping, past?.loopGuard);
    for (const key of past?.passingRetries ?? []) this.passingRetries.add(key);
    this.seen = past ? continued(past.seen, this.cluster, schedule) : this.blankObservation();
  }

  /** Notes that the reconciler uses a kind, so that the log's objects of that kind are loaded. */
  use(type: ObjectType, reads: boolean): string {
    const kind = groupKind(type);
    const { kinds } = this.setup.session.notes;
    if (reads ? kinds.get(kind) !== true : !kinds.has(kind)) kinds.set(kind, reads);
    return kind;
  }

  warn(warning: string): void {
    this.setup.session.notes.warnings.add(warning);
  }

  /** The reconciler has lost its queue and its timers. */
  restarted(): void {
    this.starts++;
    this.seen.latest.clear();
    this.seen.retrying.clear();
    this.passingRetries.clear();
  }

  /** Call it between a kill and the next start. Gives the writes that the new caches lack until they catch up. */
  whileDown(restart: Restart): Write[] {
    this.trace?.push('the reconciler restarts');
    if (restart.perturbation === 'restart') {
      if (restart.events !== undefined) this.goOnUnseen(restart.events);
      return [];
    }
    const { writes } = this.seen;
    const target = writes.find(({ event }) => event?.sequence === restart.to);
    if (!target) return [];
    this.trace?.push(`  its caches start from just after event ${restart.to}`);
    return writes.slice(target.position + 1);
  }

  /** Call it before a request is served. `guarded` is the target of an update that names a resourceVersion. */
  takeFault(guarded?: ObjectRef): Fault | undefined {
    const choice = this.disturbances.take('api-error');
    if (!choice?.conflict) return choice && { when: choice.tookEffect ? 'after' : 'before' };
    const error = guarded && this.writeFirst(guarded);
    return error && { when: 'before', error };
  }

  inStartOrder(objects: readonly KubeObject[]): readonly KubeObject[] {
    const { startOrder } = this.setup;
    if (!startOrder) return objects;
    const places = new Map(startOrder.map((id, place) => [id, place]));
    const placeOf = (object: KubeObject): number => places.get(objectId(object)) ?? places.size;
    return objects.toSorted((a, b) => placeOf(a) - placeOf(b));
  }

  begin<Key extends QueueKey | undefined>(key: Key, argument?: KubeObject): Invocation & { key: Key } {
    return newInvocation(key, argument, this);
  }

  /** Records a reconcile that has ended, once its `retryAtMs` and `requeueAtMs` are set. */
  reconciled(reconcile: Reconcile): void {
    const { seen } = this;
    const { key } = reconcile;
    seen.reconcileCount++;
    const previous = seen.latest.get(key);
    if (previous && isRepeatedPoll(previous, reconcile)) return;
    seen.reconciles.push(reconcile);
    seen.latest.set(key, reconcile);
    if (reconcile.retryAtMs !== undefined) seen.retrying.add(key);
    else if (seen.retrying.size > 0) seen.retrying.delete(key);
    if (failedByChance(reconcile)) this.passingRetries.add(key);
    else if (this.passingRetries.size > 0) this.passingRetries.delete(key);
    if (reconcile.writes.length === 0) return;
    this.loopGuard.afterWriting(reconcile, seen);
    if (this.loopGuard.isSuspicious(key)) this.disturbances.isCaughtUp = true;
  }

  /** Records a map function or a filter that has ended. Where reconciles cannot be seen, any request counts as one. */
  handled(invocation: Invocation): void {
    if (invocation.failure || invocation.requests.length > 0) this.seen.handlers.push(invocation);
    if (invocation.argument && invocation.writes.length > 0) this.loopGuard.afterHandlerWrote(this.seen);
  }

  crashed(cause: string, message: string, { location, stack }: Place = {}): void {
    this.seen.exits.push({ cause, message, location, stack, atMs: this.nowMs, event: this.event });
  }

  checkpoint(instance?: Partial<Pick<Checkpoint, 'remembers' | 'metrics' | 'isBusy'>>): Checkpoint {
    const { writes, reconciles, retrying } = this.seen;
    return {
      position: writes.length,
      reconciles: reconciles.length,
      atMs: this.nowMs,
      event: this.event,
      starts: this.starts,
      retries: retrying.size,
      passingRetries: this.passingRetries.size,
      isBusy: this.standIns?.nextDueMs !== undefined || instance?.isBusy === true,
      suspended: this.loopGuard.suspended,
      remembers: instance?.remembers ?? false,
      metrics: instance?.metrics,
    };
  }

  /** A Conflict alone would cry wolf: a real one comes with an event, and a reconciler may count on that. */
  private writeFirst(ref: ObjectRef): ApiError | undefined {
    const { writer } = this;
    this.writer = undefined;
    this.isStandingIn = true;
    const refusal = this.cluster.touch(ref, ref);
    this.isStandingIn = false;
    this.writer = writer;
    if (refusal) this.trace?.push(`  somebody else writes to ${formatRef(ref)} first`);
    return refusal;
  }

  private record(change: Change): void {
    const { kind, id, before, after, resourceVersion, collected } = change;
    this.standIns?.notice(change);
    if (isEventKind(kind) || (this.ignoresLocks && isLock(kind, objectOf(change)))) return;
    const { writes } = this.seen;
    const write: Write = {
      kind,
      id,
      before,
      after,
      resourceVersion,
      collected,
      position: writes.length,
      atMs: this.nowMs,
      by: this.writer,
      byStandIn: this.isStandingIn,
      event: this.event,
      handlings: undefined,
    };
    writes.push(write);
    this.writer?.writes.push(write);
    this.onWrite?.(write);
  }

  private blankObservation(): Observation {
    const { schedule, initial, driver, after } = this.setup;
    const { nowMs: atMs, event, starts } = this;
    const untouched = {
      reconciles: 0,
      retries: 0,
      passingRetries: 0,
      isBusy: false,
      remembers: false,
      metrics: undefined,
    };
    const position = after?.at.position ?? 0;
    const beginning = { ...untouched, position, atMs, event, starts, suspended: this.loopGuard.suspended };
    return {
      schedule,
      controllers: driver.controllers ?? [],
      initial,
      final: this.cluster,
      beginning,
      checkpoints: [],
      end: beginning,
      ending: 'idle',
      writes: after?.seen.writes.slice(0, after.at.position) ?? [],
      reconciles: [],
      reconcileCount: 0,
      handlers: [],
      latest: new Map(),
      retrying: new Set(),
      hasTimers: false,
      loops: [],
      exits: [],
      heldNames: [],
      skipped: new Map(),
      merged: new Set(),
      waited: new Set(),
      early: new Set(),
      watchedKinds: new Set(),
      requestedKinds: new Set(after?.seen.requestedKinds),
      output: undefined,
    };
  }
}

export function newInvocation<Key extends QueueKey | undefined>(
  key: Key,
  argument: KubeObject | undefined,
  { nowMs, event, starts }: Pick<World, 'nowMs' | 'event' | 'starts'>,
): Invocation & { key: Key } {
  return {
    key,
    argument,
    startedMs: nowMs,
    event,
    start: starts,
    reads: [],
    requests: [],
    writes: [],
    failure: undefined,
    drewRandom: false,
    readClock: false,
    retryAtMs: undefined,
    requeueAtMs: undefined,
  };
}

function continued(past: Observation, final: Cluster, schedule: Schedule): Observation {
  return {
    ...past,
    schedule,
    final,
    checkpoints: past.checkpoints.slice(),
    writes: past.writes.slice(),
    reconciles: past.reconciles.slice(),
    handlers: past.handlers.slice(),
    latest: new Map(past.latest),
    retrying: new Set(past.retrying),
    loops: past.loops.slice(),
    exits: past.exits.slice(),
    heldNames: past.heldNames.slice(),
    skipped: new Map(past.skipped),
    merged: new Set(past.merged),
    waited: new Set(past.waited),
    early: new Set(past.early),
    watchedKinds: new Set(past.watchedKinds),
    requestedKinds: new Set(past.requestedKinds),
  };
}

/** Keeping every turn of a poll through a quiet day would fill the memory, and tell an oracle nothing. */
function isRepeatedPoll(previous: Reconcile, current: Reconcile): boolean {
  if (!isQuietPoll(current) || !isQuietPoll(previous) || previous.reads.length !== current.reads.length) return false;
  return current.reads.every(({ id, items }, index) => {
    const earlier = previous.reads[index]!;
    return (
      id === earlier.id &&
      items.length === earlier.items.length &&
      items.every((item, at) => item === earlier.items[at])
    );
  });
}

function isQuietPoll({ requeueAtMs, startedMs, writes, requests, failure }: Reconcile): boolean {
  if (requeueAtMs === undefined || requeueAtMs - startedMs > POLLING_MS) return false;
  return writes.length === 0 && !failure && !requests.some(({ error }) => error);
}
