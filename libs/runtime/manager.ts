import { formatKey, formatRef, refOf, type KubeObject, type ObjectKey } from '#kube';
import type { Reconciler } from '#sdk';
import { messageOf, type Call, type Verb } from './call.js';
import { Controller, withCompanions, type Item, type Subscription } from './controller.js';
import type { Moment } from './disturbances.js';
import { checkKeys, ownerKey, runFilter, startMap } from './handlers.js';
import type { Entry, Handling } from './journal.js';
import { Timers } from './timers.js';
import type { Fault, World } from './world.js';

export interface ManagerHooks {
  /** Lands the next outside event ahead of its turn, if it may. */
  landEarly(): void;
  /** A filter, `map` or `reconcile` has ended. */
  called(call: Call): void;
  restarted(): void;
  /** Collects the moments of the trial, if given. */
  moments?: Moment[];
}

/** A watch event. Those of a start have no place in the journal. */
type Notice = Pick<Entry, 'kind' | 'before' | 'after' | 'handlings'>;

/** The process that a reconciler runs in: watches, work queue and timers, as in controller-runtime. */
export class Manager {
  readonly controllers: Controller[];
  readonly timers = new Timers();
  /** Keys that are kept out of the queue, because they would never let it empty. */
  readonly suspended = new Set<Item>();
  /** Hands over the objects of a start last first. */
  startsReversed = false;
  private queue: Item[] = [];
  private readonly queued = new Set<Item>();
  private notices: Notice[] = [];
  private starts = 0;

  constructor(
    private readonly world: World,
    reconciler: Reconciler,
    private readonly hooks: ManagerHooks,
  ) {
    this.controllers = withCompanions(reconciler).map((member) => new Controller(member));
    world.beforeRequest = (call, verb, kind, reachesServer) => this.beforeRequest(call, verb, kind, reachesServer);
  }

  /** Starts the informers, which deliver every object as a create. */
  start(): void {
    const { world } = this;
    this.starts++;
    world.cache.reset();
    const watched = new Map(this.controllers.flatMap(({ subscriptions }) => [...subscriptions]));
    this.notices = [];
    for (const [kind, [subscription]] of watched) {
      world.cache.start(world.use(subscription!.source, true));
      const objects = world.cluster.list(subscription!.source);
      for (const after of this.startsReversed ? objects.toReversed() : objects)
        this.notices.push({ kind, after, handlings: undefined });
    }
  }

  /** Whether it holds nothing but its keys' past, so that another manager can take over from it. */
  get isIdle(): boolean {
    return (
      this.timers.size === 0 && this.suspended.size === 0 && this.controllers.every(({ memory }) => memory.size === 0)
    );
  }

  /** In place of `start`. Calls `each` with every key and its counterpart in the idle manager. */
  resume(idle: Manager, each: (item: Item, earlier: Item) => void): void {
    idle.controllers.forEach(({ items }, index) => {
      for (const earlier of items.values()) {
        const item = this.controllers[index]!.item(earlier.key);
        item.last = earlier.last;
        item.runs = earlier.runs;
        item.timerRuns = earlier.timerRuns;
        item.quietTimerRuns = earlier.quietTimerRuns;
        each(item, earlier);
      }
    });
  }

  enqueue(item: Item): void {
    if (this.queued.has(item) || this.suspended.has(item)) return;
    this.queued.add(item);
    this.queue.push(item);
  }

  /** Drops all work in hand. */
  halt(): void {
    this.queue = [];
    this.queued.clear();
    this.world.cache.arrived = [];
  }

  /** Runs until every event is handled and the queue is empty. */
  async settle(): Promise<void> {
    const { cache } = this.world;
    this.pause('event');
    for (;;) {
      if (this.notices.length > 0 || cache.arrived.length > 0) await this.deliver();
      else if (this.queue.length > 0) await this.work();
      else if (!cache.receiveNext() && !this.pause('idle')) return;
    }
  }

  private async deliver(): Promise<void> {
    const { starts, world } = this;
    const notices = this.notices.length > 0 ? this.notices.splice(0) : world.cache.arrived.splice(0);
    for (const notice of notices) {
      for (const controller of this.controllers) {
        for (const subscription of controller.subscriptions.get(notice.kind) ?? []) {
          const handling = this.filter(controller, subscription, notice);
          if (handling.filtered) continue;
          for (const object of [notice.before, notice.after]) {
            if (!object) continue;
            if (subscription.role === 'watches') {
              const call = world.begin(controller, undefined, object);
              const running = startMap(world, call, subscription.source);
              if (running) await running;
              if (starts !== this.starts) return;
              this.mapped(call, handling);
            } else this.enqueueDirect(controller, subscription, object);
          }
        }
      }
    }
  }

  private filter(controller: Controller, { source }: Subscription, notice: Notice): Handling {
    const handling: Handling = { controller, source, filtered: false, maps: [] };
    (notice.handlings ??= []).push(handling);
    if (source.filter) {
      const call = runFilter(this.world, controller, source, notice.before, notice.after);
      handling.filtered = !call.value;
      this.hooks.called(call);
    }
    return handling;
  }

  private enqueueDirect(controller: Controller, { role }: Subscription, object: KubeObject): void {
    const key = role === 'for' ? object.metadata : ownerKey(this.world, controller, object);
    if (key) this.enqueue(controller.item(key));
  }

  private mapped(call: Call, handling: Handling): void {
    checkKeys(call);
    handling.maps.push(call);
    for (const key of call.keys) this.enqueue(call.controller.item(key));
    this.world.trace?.push(`map ${formatRef(refOf(call.argument!))} ${describeMapping(call)}`);
    this.hooks.called(call);
  }

  /** Reconciles queued keys until the watches have something to handle. */
  private async work(): Promise<void> {
    const { world } = this;
    while (this.queue.length > 0 && !this.pause('queue') && world.cache.arrived.length === 0) {
      const item = this.queue.shift()!;
      this.queued.delete(item);
      if (this.suspended.has(item)) continue;
      const call = world.begin(item.controller, item);
      item.runs++;
      world.trace?.push(`reconcile ${formatRef(item.ref)}`);
      await world.run(call, (ctx) => item.controller.reconciler.reconcile({ ...item.key }, ctx));
      if (call.outcome === 'killed') return;
      if (call.outcome === 'threw') world.trace?.push(`  returns an error: ${messageOf(call.error)}`);
      else if (call.value) this.checkResult(call.value);
      item.last = call;
      this.timers.afterReconcile(item, call, world.nowMs);
      this.hooks.called(call);
      if (world.cache.arrived.length > 0) return;
    }
  }

  private checkResult(result: unknown): void {
    const { requeueAfter, RequeueAfter } = result as Record<string, unknown>;
    if (typeof result !== 'number' && (requeueAfter ?? RequeueAfter) === undefined) return;
    this.world.observations.warnings.add('A reconcile returned a delay that was ignored. Return { requeueAfterMs }.');
  }

  /** A point between two calls into the module. True if it was disturbed. */
  private pause(label: string): boolean {
    const { disturbances, journal } = this.world;
    const { length } = journal;
    disturbances.ticks++;
    this.hooks.moments?.push(disturbances.moment(label, false));
    return this.disturb() || journal.length > length;
  }

  private beforeRequest(call: Call, verb: Verb, kind: string, reachesServer: boolean): Fault | undefined {
    const { disturbances } = this.world;
    disturbances.ticks++;
    this.hooks.moments?.push(disturbances.moment(labelOf(call, verb, kind), reachesServer));
    if (this.disturb()) {
      call.outcome = 'killed';
      call.abandon();
      return undefined;
    }
    // One fault a call, so that code which tries again by itself gets its chance.
    if (!reachesServer || call.attempts.some((attempt) => attempt.injected)) return undefined;
    const choice = disturbances.take('api-error');
    return choice && (choice.tookEffect ? 'after' : 'before');
  }

  /** True if the process restarted. */
  private disturb(): boolean {
    const { disturbances, cache } = this.world;
    const restarts = disturbances.take('restart') !== undefined;
    if (disturbances.take('timing')) this.hooks.landEarly();
    cache.receiveDue();
    if (restarts) this.restart();
    return restarts;
  }

  private restart(): void {
    this.world.trace?.push('the reconciler restarts');
    this.halt();
    this.timers.clear();
    for (const controller of this.controllers) {
      controller.memory = new Map();
      for (const item of controller.items.values()) item.forget();
    }
    this.hooks.restarted();
    this.start();
  }
}

function labelOf(call: Call, verb: Verb, kind: string): string {
  const previous = call.attempts.at(-1);
  return `${call.item ? 'reconcile' : 'map'}: ${verb} ${kind}${previous ? ` after ${previous.verb} ${previous.ref.kind}` : ''}`;
}

function describeMapping(call: Call): string {
  if (call.outcome === 'threw') return `throws: ${messageOf(call.error)}`;
  return `queues ${call.keys.map((key: ObjectKey) => formatKey(key)).join(', ') || 'nothing'}`;
}
