import { formatRef, type Fault, type ObjectRef } from '#kube';
import type { FieldIndex } from '#sdk';
import { groupBy, hashText, labelOf, Random } from '#trial';
import type { Ending, Handling, Instance, QueueKey, Verb, World, Write } from '#trial';
import { Cache } from './cache.js';
import { Caller, type Host } from './caller.js';
import { createContext } from './context.js';
import { copyMemory } from './copy-memory.js';
import { Timers } from './timers.js';
import { Watches, type Notice } from './watches.js';
import type { Wiring } from './wiring.js';

type Memory = Map<unknown, unknown>;

export interface SavedManager {
  seed: number;
  /** One for each wiring. */
  memories: Memory[];
  timers: Timers;
  runs: ReadonlyMap<QueueKey, number>;
  streams: ReadonlyMap<string, Random>;
  cachedKinds: readonly string[];
}

/** The process that a module runs in: watches, work queue and timers, as in controller-runtime. */
export class Manager implements Instance, Host {
  readonly cache: Cache;
  readonly indexes: readonly FieldIndex[];
  private readonly watches: Watches;
  private memories: Memory[];
  private timers: Timers;
  private readonly runs: Map<QueueKey, number>;
  private readonly streams = new Map<string, Random>();
  private readonly queue = new Set<QueueKey>();
  private notices: Notice[] = [];
  private isStarted: boolean;
  /** The reconcile that waits while other controllers work. */
  private overtaken: Caller | undefined;

  constructor(
    readonly world: World,
    private readonly wirings: readonly Wiring[],
    saved?: SavedManager,
    /** It runs beside a program, and leaves restarts and broken watches to that. */
    private readonly isCompanion = false,
  ) {
    this.indexes = wirings.flatMap(({ reconciler }) => reconciler.indexes ?? []);
    this.cache = new Cache(world.cluster, world.disturbances);
    this.watches = new Watches(this, wirings);
    this.memories = saved?.memories.map((memory) => copyMemory(memory)) ?? wirings.map(() => new Map());
    this.timers = new Timers(saved?.timers);
    this.runs = new Map(saved?.runs);
    this.isStarted = saved !== undefined;
    for (const kind of saved?.cachedKinds ?? []) this.cache.start(kind);
    if (saved?.seed === world.setup.seed)
      for (const [name, stream] of saved.streams) this.streams.set(name, stream.copy());
    world.onWrite = (write) => this.cache.send(write);
  }

  get remembers(): boolean {
    return this.memories.some(({ size }) => size > 0);
  }

  get hasTimers(): boolean {
    return !this.timers.isEmpty;
  }

  get nextTimerMs(): number | undefined {
    return this.timers.nextMs;
  }

  save(): SavedManager {
    return {
      seed: this.world.setup.seed,
      memories: this.memories.map((memory) => copyMemory(memory)),
      timers: new Timers(this.timers),
      runs: new Map(this.runs),
      streams: new Map([...this.streams].map(([name, stream]) => [name, stream.copy()])),
      cachedKinds: [...this.cache.started],
    };
  }

  stop(): void {}

  /** A stream for each key, so that the order in which keys run does not change what each one draws. */
  randomFor(name: string): Random {
    const stream = this.streams.get(name) ?? new Random(this.world.setup.seed, hashText(name));
    this.streams.set(name, stream);
    return stream;
  }

  memoryOf(wiring: Wiring): Memory {
    return this.memories[this.wirings.indexOf(wiring)]!;
  }

  wake(key: QueueKey): void {
    if (!this.world.loopGuard.holds(key)) this.queue.add(key);
  }

  fireTimer(byMs: number): boolean {
    const timer = this.timers.take(byMs);
    if (!timer) return false;
    this.world.nowMs = Math.max(this.world.nowMs, timer.atMs);
    this.queue.add(timer.key);
    return true;
  }

  async settle(): Promise<Ending> {
    const { cache } = this;
    if (!this.isStarted) this.startInformers();
    this.relistIfDue();
    this.pause('event');
    for (;;) {
      if (this.notices.length > 0) await this.watches.handle(this.notices.splice(0));
      else if (cache.arrived.length > 0) await this.watches.handle(cache.arrived.splice(0));
      else if (this.queue.size > 0) await this.work();
      else if (!cache.receiveNext() && !this.pause('idle')) return 'idle';
    }
  }

  async deliver(change: Notice): Promise<Handling[]> {
    const notice: Notice = { kind: change.kind, before: change.before, after: change.after };
    await this.watches.handle([notice]);
    return notice.handlings ?? [];
  }

  async reconcile(key: QueueKey): Promise<void> {
    const { world } = this;
    const index = this.wirings.findIndex(({ controller }) => controller === key.controller);
    const { reconciler, fieldManager } = this.wirings[index]!;
    const round = (this.runs.get(key) ?? 0) + 1;
    this.runs.set(key, round);
    if (reconciler.queue === 'priority') this.timers.drop(key);
    const reconcile = world.begin(key);
    const caller = new Caller(this, reconcile, fieldManager, round);
    const { namespace, name } = key.ref;
    const context = createContext(caller, this.memories[index]!);
    world.trace?.push(`reconcile ${formatRef(key.ref)}`);
    await caller.run(() => reconciler.reconcile(namespace ? { namespace, name } : { name }, context));
    if (caller.state === 'killed') return;
    if (reconcile.failure) world.trace?.push(`  returns an error: ${reconcile.failure.message}`);
    else if (caller.value) this.checkResult(caller.value);
    this.timers.afterReconcile(reconcile, caller.value, world.nowMs);
    world.reconciled(reconcile);
  }

  beforeRequest(
    caller: Caller,
    verb: Verb,
    kind: string,
    reachesServer: boolean,
    guarded?: ObjectRef,
  ): Fault | undefined {
    const { disturbances } = this.world;
    const { invocation } = caller;
    disturbances.ticks++;
    if (disturbances.moments)
      disturbances.offer(labelOf(invocation, verb, kind), reachesServer, this.mayOverlap(caller));
    if (this.disturb()) caller.kill();
    // One fault an invocation, so that code which tries again by itself gets its chance.
    if (caller.state === 'killed' || !reachesServer || invocation.requests.some(({ injected }) => injected))
      return undefined;
    return this.world.takeFault(guarded);
  }

  overlap(caller: Caller): Promise<void> | undefined {
    return this.mayOverlap(caller) && this.world.disturbances.takeOverlap() ? this.overtake(caller) : undefined;
  }

  /** Each controller has one worker, so only another's keys can run meanwhile. */
  private mayOverlap({ invocation, state }: Caller): boolean {
    return this.wirings.length > 1 && !this.isCompanion && !this.overtaken && !!invocation.key && state === 'running';
  }

  private async overtake(caller: Caller): Promise<void> {
    const { cache, world } = this;
    const { controller, ref } = caller.invocation.key!;
    this.overtaken = caller;
    world.trace?.push('  other controllers work meanwhile');
    world.applyEarly();
    // Each key has one turn, since it may be waiting for the very reconcile that it holds up.
    const done = new Set<QueueKey>();
    while (caller.state === 'running') {
      if (cache.arrived.length > 0) {
        await this.watches.handle(cache.arrived.splice(0));
        continue;
      }
      const key = [...this.queue].find((other) => other.controller !== controller && !done.has(other));
      if (!key) break;
      done.add(key);
      await this.dequeue(key);
    }
    this.overtaken = undefined;
    if (caller.state !== 'running') return;
    world.trace?.push(`the reconcile of ${formatRef(ref)} goes on`);
    world.setup.session.monitor?.enter(caller.invocation);
  }

  /** Informers deliver every object as a create. */
  private startInformers(unseen: readonly Write[] = []): void {
    const { world } = this;
    this.isStarted = true;
    this.notices = [];
    this.cache.reset();
    this.cache.rewind(unseen);
    if (!this.isCompanion) world.restarted();
    const watched = new Map(this.wirings.flatMap(({ subscriptions }) => [...subscriptions]));
    for (const [kind, subscriptions] of watched) {
      const { source } = subscriptions[0]!;
      world.seen.watchedKinds.add(world.use(source, true));
      this.cache.start(kind);
      for (const after of world.inStartOrder(this.cache.list(source, {}, kind))) this.notices.push({ kind, after });
    }
  }

  /** An informer that lists again compares what it had with what there is, and so sees nothing in between. */
  private relistIfDue(): void {
    const { world } = this;
    const relist = !this.isCompanion && world.disturbances.take('relist');
    if (!relist) return;
    world.trace?.push('the watches break');
    world.goOnUnseen(relist.events);
    world.trace?.push('the caches list again');
    for (const writes of groupBy(this.cache.takeUnhandled(), ({ id }) => id)) {
      const handlings: Handling[] = [];
      for (const write of writes) write.handlings = handlings;
      const notice = { kind: writes[0]!.kind, before: writes[0]!.before, after: writes.at(-1)!.after, handlings };
      if (notice.before ?? notice.after) this.notices.push(notice);
    }
  }

  /** Reconciles queued keys until the watches have something to handle. */
  private async work(): Promise<void> {
    const { cache, world } = this;
    const { starts } = world;
    for (const key of this.queue) {
      if (this.pause('queue') || cache.arrived.length > 0) return;
      await this.dequeue(key);
      if (starts !== world.starts || cache.arrived.length > 0) return;
    }
  }

  private dequeue(key: QueueKey): Promise<void> | undefined {
    this.queue.delete(key);
    return this.world.loopGuard.holds(key) ? undefined : this.reconcile(key);
  }

  private checkResult(result: unknown): void {
    const { requeueAfter, RequeueAfter } = result as Record<string, unknown>;
    if (typeof result === 'number' || (requeueAfter ?? RequeueAfter) !== undefined)
      this.world.warn('A reconcile returned a delay that was ignored. Return { requeueAfterMs }.');
  }

  /** A point between two calls into the module. True if it was disturbed. */
  private pause(label: string): boolean {
    const { disturbances, seen } = this.world;
    const { length } = seen.writes;
    if (this.isCompanion) return false;
    disturbances.ticks++;
    disturbances.offer(label, false);
    return this.disturb() || seen.writes.length > length;
  }

  /** True if the process restarted. */
  private disturb(): boolean {
    const { world } = this;
    const restart = !this.isCompanion && world.disturbances.takeRestart();
    if (world.disturbances.take('timing')) world.applyEarly();
    this.cache.receiveDue();
    if (!restart) return false;
    this.overtaken?.kill();
    this.queue.clear();
    this.timers = new Timers();
    this.memories = this.wirings.map(() => new Map());
    this.startInformers(world.whileDown(restart));
    return true;
  }
}
