import { formatKey, formatRef, groupKind, objectId, refId, refOf, type ObjectKey } from '#kube';
import type { ApiCall } from '#kube-http';
import { isChatter, isWrite } from '#programs';
import { objectOf, sawStaleData, traceLine } from '#trial';
import type { Handling, Invocation, Read, Reconcile, World, Write } from '#trial';
import type { ApiRequestMade, CachedList, Exit, HandlerEnded, HandlerStarted } from '#wasm';
import type { KeyQueued, ReconcileEnded, ReconcileStarted, Sighting } from '#wasm';
import { Background } from './background.js';
import type { Operator } from './operator.js';
import { crashFrom, failureFrom, requestFrom } from './outcomes.js';
import type { Queues } from './queues.js';
import { cachedGet, cachedList, liveRead } from './reads.js';
import type { WatchFeed } from './watch-feed.js';

/** The soonest that controller-runtime retries. The operator's own rate limiter decides. */
const FIRST_RETRY_MS = 5;

/** A reconcile, or a call of a handler, that has not ended. */
export interface Running {
  invocation: Invocation;
  /** Moves on with each run, so that a rotating List order does not repeat. */
  round: number;
  /** What a handler was called for. */
  write?: Pick<Write, 'before' | 'after' | 'handlings'>;
}

/** Records what one process is seen to do in its world. */
export class Recorder {
  /** Set while handlers are run again: the change that they are given. */
  redelivered: Running['write'];
  private readonly running: Map<number, Running>;
  private readonly background: Background;
  /** The order that was given to the List that Go is about to report. */
  private ordered: Read | undefined;

  constructor(
    private readonly operator: Operator,
    private readonly world: World,
    private readonly feed: WatchFeed,
    private readonly queues: Queues,
    saved: ReadonlyMap<number, Running> = new Map(),
  ) {
    this.running = copyOf(saved);
    this.background = new Background(operator, world);
  }

  get unfinished(): Invocation[] {
    return [...this.running.values()].map(({ invocation }) => invocation);
  }

  save(): ReadonlyMap<number, Running> {
    return copyOf(this.running);
  }

  isReconciling(by: number | undefined): boolean {
    return this.running.get(by ?? 0)?.invocation.key !== undefined;
  }

  /** Whose doing something is. What a goroutine does after its reconcile has ended is background work. */
  invocationOf(by: number | undefined, call?: ApiCall): Invocation {
    const invocation = this.running.get(by ?? 0)?.invocation;
    if (call && isWrite(call) && !invocation?.key) return this.background.writerFor(call);
    return invocation ?? this.background.reader;
  }

  see(sighting: Sighting): void {
    switch (sighting.what) {
      case 'reconcile-started':
        return this.startReconcile(sighting);
      case 'reconcile-ended':
        return this.endReconcile(sighting);
      case 'handler-started':
        return this.startHandler(sighting);
      case 'handler-ended':
        return this.endHandler(sighting);
      case 'queued':
        return this.queued(sighting);
      case 'cached-get':
        return this.read(sighting.by, cachedGet(this.world, this.feed, sighting));
      case 'cached-list':
        return this.read(sighting.by, this.ordered);
      case 'request':
        return this.requested(sighting);
    }
  }

  order(list: CachedList): ObjectKey[] {
    const { disturbances, setup, seen } = this.world;
    const read = cachedList(this.world, this.feed, list);
    read.items = disturbances.reorder(read.items, this.running.get(list.by ?? 0)?.round ?? seen.writes.length);
    read.items = setup.overrideList?.(read) ?? read.items;
    this.ordered = read;
    return read.items.map(({ metadata }) => metadata);
  }

  /** Puts a crash down to the reconcile or handler that was running. False if there was none. */
  blame(exit: Exit): boolean {
    const invocation = this.running.get(exit.by ?? 0)?.invocation;
    if (!invocation) return false;
    invocation.failure = crashFrom(exit, this.operator.info.ownCode);
    if (invocation.key) this.world.reconciled(invocation as Reconcile);
    else this.world.handled(invocation);
    return true;
  }

  finishBackground(): void {
    this.background.finish();
  }

  private startReconcile(started: ReconcileStarted): void {
    const { world } = this;
    const key = this.operator.key(started.controller, started.type, started.key);
    this.running.set(started.id, {
      invocation: world.begin(key),
      round: this.queues.noteStarted(started, world.nowMs),
    });
    world.trace?.push(`reconcile ${formatRef(key.ref)}`);
  }

  private endReconcile(ended: ReconcileEnded): void {
    const { world, queues } = this;
    const invocation = this.running.get(ended.id)?.invocation;
    this.running.delete(ended.id);
    if (!invocation) return;
    // The first reconcile of a plain queue shows only now what its keys are of.
    const reconcile = Object.assign(invocation, { key: this.operator.key(ended.controller, ended.type, ended.key) });
    reconcile.readClock = ended.readClock;
    reconcile.drewRandom = ended.drewRandom;
    reconcile.failure = failureFrom(ended, reconcile, this.operator.info.ownCode);
    if (ended.outcome === 'requeue-after') queues.setTimer(ended, world.nowMs, world.nowMs + Math.ceil(ended.delayMs));
    reconcile.requeueAtMs = queues.timerOf(ended);
    const isRetried = reconcile.failure ? !reconcile.failure.isTerminal : ended.outcome === 'requeue';
    if (isRetried) reconcile.retryAtMs = world.nowMs + FIRST_RETRY_MS;
    if (reconcile.failure) world.trace?.push(`  returns an error: ${reconcile.failure.message}`);
    world.reconciled(reconcile);
  }

  private startHandler(started: HandlerStarted): void {
    const { world } = this;
    const write = this.redelivered ?? this.feed.writeBehind(started);
    const argument = write ? objectOf(write) : world.cluster.get(started.type, started.key);
    this.running.set(started.id, {
      invocation: world.begin(undefined, argument),
      round: world.seen.writes.length,
      write,
    });
  }

  private endHandler(ended: HandlerEnded): void {
    const { invocation, write } = this.running.get(ended.id) ?? {};
    this.running.delete(ended.id);
    if (!invocation) return;
    this.world.handled(invocation);
    if (write) {
      write.handlings ??= [];
      write.handlings.push(...this.handlingsOf(ended, invocation));
    }
    if (!invocation.argument || invocation.reads.length === 0) return;
    const queued = ended.queued.map(({ key }) => formatKey(key)).join(', ');
    this.world.trace?.push(`map ${formatRef(refOf(invocation.argument))} queues ${queued || 'nothing'}`);
  }

  private handlingsOf(ended: HandlerEnded, invocation: Invocation): Handling[] {
    const { filtered } = ended;
    // A handler that is not controller-runtime's may serve any queue.
    const served = this.operator.currentControllers().filter(({ name }) => (ended.controller ?? name) === name);
    return served.map((controller) => ({
      controller,
      isPrimary: groupKind(controller.type) === groupKind(ended.type),
      filtered,
      maps: filtered ? [] : [invocation],
      queued: ended.queued.filter((item) => item.controller === controller.name).map(({ key }) => controller.key(key)),
    }));
  }

  private queued(queued: KeyQueued): void {
    const key = this.running.get(queued.by ?? 0)?.invocation.key;
    const isOwn = key?.controller.name === queued.controller && formatKey(key.ref) === formatKey(queued.key);
    this.queues.noteQueued(queued, this.world.nowMs, isOwn);
  }

  private read(by: number | undefined, read: Read | undefined): void {
    this.world.disturbances.ticks++;
    if (read) this.invocationOf(by).reads.push(read);
  }

  private requested({ by, isInformer, call, outcome, location }: ApiRequestMade): void {
    const { world } = this;
    if (isInformer || call.verb === 'watch' || call.dryRun || isChatter(call.kind, call.body)) return;
    const invocation = this.invocationOf(by, call);
    if (!isWrite(call) && !outcome.injected) {
      invocation.reads.push({ ...liveRead(world, call, outcome), location });
      return;
    }
    const request = { ...requestFrom(call, outcome), location, atStartup: this.feed.watchedKinds.size === 0 };
    invocation.requests.push(request);
    world.trace?.push(traceLine(request));
    if (!isWrite(call)) return;
    if (request.error && !request.injected) request.raced ||= sawStaleData(invocation, world.seen.writes);
    const id = outcome.object ? objectId(outcome.object) : refId(request.ref);
    const { kind, type } = call;
    const position = world.seen.writes.length;
    invocation.reads.push({ kind, type, id, query: undefined, position, items: [], implied: true });
  }
}

function copyOf(running: ReadonlyMap<number, Running>): Map<number, Running> {
  const copies = new Map<number, Running>();
  for (const [id, { invocation, round }] of running) {
    const { reads, requests, writes } = invocation;
    copies.set(id, {
      invocation: { ...invocation, reads: [...reads], requests: [...requests], writes: [...writes] },
      round,
    });
  }
  return copies;
}
