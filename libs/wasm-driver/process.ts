import type { ObjectKey } from '#kube';
import type { ApiCall, Fault } from '#kube-http';
import { faultOf, isChatter, isWrite, Traffic } from '#programs';
import { labelOf, type World, type Write } from '#trial';
import type { ApiRequestMade, GuestHooks, Sighting, Snapshot, Surroundings } from '#wasm';
import type { Operator } from './operator.js';
import type { OutsideServices } from './outside.js';
import { Queues } from './queues.js';
import { Recorder, type Running } from './recorder.js';
import { WatchFeed } from './watch-feed.js';

/** An informer waits a second or two before it lists again, and must get to that before a key is called a loop. */
const SLOW_WRITE_MS = 500;

export interface SavedProcess {
  snapshot: Snapshot;
  queues: Queues;
  running: ReadonlyMap<number, Running>;
  watchedKinds: readonly string[];
}

/** What a process needs of the instance that runs it. */
export interface Supervisor {
  readonly operator: Operator;
  readonly world: World;
  readonly outside: OutsideServices;
  /** Plays the disturbances that are due. It may kill the process. */
  disturb(): void;
}

/** One life of the operator: the hooks that tie the guest to a world. */
export class OperatorProcess {
  readonly feed: WatchFeed;
  readonly queues: Queues;
  readonly recorder: Recorder;
  readonly traffic: Traffic;
  /** Set in an experiment, in which nothing may run or write but what this lets through. */
  mayRun: ((controller: string, key: ObjectKey) => boolean) | undefined;

  constructor(
    private readonly supervisor: Supervisor,
    from: { saved?: SavedProcess; unseen?: readonly Write[] },
  ) {
    const { operator, world } = supervisor;
    this.feed = new WatchFeed(world, operator.guest, from.saved?.watchedKinds, from.unseen);
    this.queues = new Queues(from.saved?.queues);
    this.recorder = new Recorder(operator, world, this.feed, this.queues, from.saved?.running);
    this.traffic = new Traffic(world, this.feed.watchedKinds.size > 0);
  }

  get surroundings(): Surroundings {
    const { world, operator, outside } = this.supervisor;
    const hooks: GuestHooks = {
      intercept: (call, from) => this.intercept(call, from),
      onSighting: (sighting) => this.see(sighting),
      onUnserved: (_method, path) => this.traffic.noteUnserved(path),
      orderList: (items) => [...world.inStartOrder(items)],
      orderCachedList: (list) => this.recorder.order(list),
      mayReconcile: operator.seesInside ? (controller, key) => this.mayReconcile(controller, key) : undefined,
      outside: (request, by) => outside.answer(request, this.recorder.invocationOf(by)),
    };
    return { cluster: world.cluster, nowMs: () => world.nowMs, hooks };
  }

  /** It must be the one in the guest. */
  save(): SavedProcess {
    return {
      snapshot: this.supervisor.operator.guest.snapshot(),
      queues: new Queues(this.queues),
      running: this.recorder.save(),
      watchedKinds: [...this.feed.watchedKinds],
    };
  }

  private mayReconcile(name: string, key: ObjectKey): boolean {
    const { operator, world } = this.supervisor;
    const controller = operator.currentControllers().find((each) => each.name === name);
    const mayRun = this.mayRun?.(name, key) ?? !(controller && world.loopGuard.holds(controller.key(key)));
    if (!mayRun) this.queues.noteDropped(name, key);
    return mayRun;
  }

  private see(sighting: Sighting): void {
    if (this.supervisor.operator.seesInside) this.recorder.see(sighting);
    if (sighting.what === 'request') this.requested(sighting);
  }

  private requested({ call, outcome }: ApiRequestMade): void {
    const { operator, world } = this.supervisor;
    const { traffic } = this;
    const { news } = traffic;
    world.writer = undefined;
    if (operator.seesInside) traffic.count(call, outcome);
    else traffic.record(call, outcome);
    if (call.verb === 'watch') this.feed.noteWatch(call.kind);
    if (traffic.news > news) this.queues.noteNews(false);
    // A write takes time, which is why a reconciler that stamps the clock on what it watches is never idle.
    const isCatchingUp = world.disturbances.isCaughtUp && this.feed.isRelisting;
    if (isWrite(call) && !outcome.error && !isChatter(call.kind, call.body))
      world.nowMs += isCatchingUp ? SLOW_WRITE_MS : 1;
  }

  private intercept(call: ApiCall, { by, isInformer }: { by?: number; isInformer: boolean }): Fault | undefined {
    const { operator, world } = this.supervisor;
    const { disturbances } = world;
    if (isInformer || call.verb === 'watch' || call.dryRun || isChatter(call.kind, call.body)) return undefined;
    if (this.mayRun && isWrite(call) && !this.recorder.isReconciling(by)) return { when: 'before' };
    const invocation = this.recorder.invocationOf(by, operator.seesInside ? call : undefined);
    disturbances.ticks++;
    if (disturbances.moments) disturbances.offer(labelOf(invocation, call.verb, call.kind), true);
    this.supervisor.disturb();
    if (operator.guest.exit) return undefined;
    if (operator.seesInside) world.writer = invocation;
    // One fault an invocation, so that code which tries again by itself gets its chance.
    if (invocation.requests.some(({ injected }) => injected)) return undefined;
    return faultOf(call, world);
  }
}
