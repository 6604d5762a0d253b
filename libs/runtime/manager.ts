import { clone, formatKey, formatRef, refOf, type KubeObject, type ObjectKey, type ObjectRef } from '#kube';
import type { FieldIndex, Source, Watch, WatchEvent } from '#sdk';
import { callAtOnce, failureOf, groupBy, hashText, labelOf, objectOf, Random } from '#trial';
import type { Ending, Fault, Handling, Instance, QueueKey, Verb, World, Write } from '#trial';
import { Cache } from './cache.js';
import { Caller, type Host } from './caller.js';
import { createContext } from './context.js';
import { copyMemory } from './copy-memory.js';
import { Timers } from './timers.js';
import type { Wiring } from './wiring.js';

/** A watch event. Those of a start are no writes. */
type Notice = Pick<Write, 'kind' | 'before' | 'after'> & Partial<Pick<Write, 'handlings'>>;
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
  private memories: Memory[];
  private timers: Timers;
  private readonly runs: Map<QueueKey, number>;
  private readonly streams = new Map<string, Random>();
  private readonly queue = new Set<QueueKey>();
  private notices: Notice[] = [];
  private isStarted: boolean;

  constructor(
    readonly world: World,
    private readonly wirings: readonly Wiring[],
    saved?: SavedManager,
    /** It runs beside a program, and leaves restarts and broken watches to that. */
    private readonly isCompanion = false,
  ) {
    this.indexes = wirings.flatMap(({ reconciler }) => reconciler.indexes ?? []);
    this.cache = new Cache(world.cluster, world.disturbances);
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
      if (this.notices.length > 0) await this.handle(this.notices.splice(0));
      else if (cache.arrived.length > 0) await this.handle(cache.arrived.splice(0));
      else if (this.queue.size > 0) await this.work();
      else if (!cache.receiveNext() && !this.pause('idle')) return 'idle';
    }
  }

  async deliver(change: Notice): Promise<Handling[]> {
    const notice: Notice = { kind: change.kind, before: change.before, after: change.after };
    await this.handle([notice]);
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
    if (disturbances.moments) disturbances.offer(labelOf(invocation, verb, kind), reachesServer);
    if (this.disturb()) caller.kill();
    // One fault an invocation, so that code which tries again by itself gets its chance.
    if (caller.state === 'killed' || !reachesServer || invocation.requests.some(({ injected }) => injected))
      return undefined;
    return this.world.takeFault(guarded);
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

  private async handle(notices: Notice[]): Promise<void> {
    const { starts, cluster } = this.world;
    for (const notice of notices) {
      for (const wiring of this.wirings) {
        for (const { role, source } of wiring.subscriptions.get(notice.kind) ?? []) {
          const filtered = source.filter !== undefined && !this.passes(source, notice);
          const handling: Handling = {
            controller: wiring.controller,
            isPrimary: role === 'for',
            filtered,
            maps: [],
            queued: [],
          };
          notice.handlings ??= [];
          notice.handlings.push(handling);
          for (const object of filtered ? [] : [notice.before, notice.after]) {
            if (!object) continue;
            if (role === 'watches') await this.map(wiring, source, object, handling);
            else this.enqueue(handling, role === 'for' ? object.metadata : wiring.ownerKey(cluster, object));
            if (starts !== this.world.starts) return;
          }
        }
      }
    }
  }

  private passes(source: Source, { before, after }: Notice): boolean {
    const object = objectOf({ before, after });
    const event: WatchEvent =
      before && after
        ? { type: 'update', object: clone(after), old: clone(before) }
        : { type: after ? 'create' : 'delete', object: clone(object) };
    const invocation = this.world.begin(undefined, object);
    const { monitor } = this.world.setup.session;
    const passes = callAtOnce(invocation, monitor, () => source.filter?.(event));
    this.world.handled(invocation);
    return Boolean(passes);
  }

  private async map(wiring: Wiring, watch: Watch, object: KubeObject, handling: Handling): Promise<void> {
    const { world } = this;
    const invocation = world.begin(undefined, object);
    const caller = new Caller(this, invocation, wiring.fieldManager, world.seen.writes.length);
    const context = createContext(caller, this.memories[this.wirings.indexOf(wiring)]!);
    const running = caller.run(() => watch.map(clone(object), context));
    if (running) await running;
    if (caller.state === 'killed') return;
    const keys = caller.value ?? [];
    if (isKeyList(keys)) for (const key of keys) this.enqueue(handling, key);
    else
      invocation.failure = failureOf(
        new TypeError('map must return an array of keys: [{ namespace, name }]'),
        invocation,
      );
    handling.maps.push(invocation);
    world.handled(invocation);
    if (!world.trace) return;
    const queued = isKeyList(keys) && keys.map(formatKey).join(', ');
    const outcome = invocation.failure ? `throws: ${invocation.failure.message}` : `queues ${queued || 'nothing'}`;
    world.trace.push(`map ${formatRef(refOf(object))} ${outcome}`);
  }

  private enqueue(handling: Handling, objectKey: ObjectKey | undefined): void {
    if (!objectKey) return;
    const key = handling.controller.key(objectKey);
    handling.queued.push(key);
    this.wake(key);
  }

  /** Reconciles queued keys until the watches have something to handle. */
  private async work(): Promise<void> {
    const { cache, world } = this;
    const { starts } = world;
    for (const key of this.queue) {
      if (this.pause('queue') || cache.arrived.length > 0) return;
      this.queue.delete(key);
      if (!world.loopGuard.holds(key)) await this.reconcile(key);
      if (starts !== world.starts || cache.arrived.length > 0) return;
    }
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
    this.queue.clear();
    this.timers = new Timers();
    this.memories = this.wirings.map(() => new Map());
    this.startInformers(world.whileDown(restart));
    return true;
  }
}

function isKeyList(value: unknown): value is ObjectKey[] {
  return Array.isArray(value) && value.every((key) => typeof (key as ObjectKey | undefined)?.name === 'string');
}
