import { groupKind, idOf } from '#kube';
import { Cache } from '#runtime';
import { append, groupBy, type Handling, type World, type Write } from '#trial';
import type { Guest, HandlerStarted } from '#wasm';

/** Decides when the operator's informers get each change, and knows how far they have got. */
export class WatchFeed {
  /** Used for its lags alone. The objects are in Go. */
  private readonly lags: Cache;
  /** The writes since it was last idle, by object. */
  private readonly recent = new Map<string, Write[]>();
  /** While events are on their way to Go, the position of the first. */
  private deliveredUpTo: number;
  private state: 'watching' | 'broken' | 'relisting' = 'watching';

  constructor(
    private readonly world: World,
    private readonly guest: Guest,
    watchedKinds: Iterable<string> = [],
    /** What a new process has yet to see. The guest is holding these. */
    unseen: readonly Write[] = [],
  ) {
    this.lags = new Cache(world.cluster, world.disturbances);
    this.deliveredUpTo = world.seen.writes.length;
    for (const kind of watchedKinds) this.lags.start(kind);
    this.lags.rewind(unseen);
  }

  get watchedKinds(): ReadonlySet<string> {
    return this.lags.started;
  }

  get isRelisting(): boolean {
    return this.state === 'relisting';
  }

  noteWatch(kind: string): void {
    this.lags.start(kind);
  }

  /** Call it before the guest's server hears of the write. */
  send(write: Write): void {
    append(this.recent, write.id, write);
    this.lags.send(write);
    const isBroken = this.state === 'broken' || this.world.disturbances.isRelistDue;
    if (isBroken || this.lags.behindFrom(write.kind) !== undefined) this.guest.watches.hold(write.kind);
  }

  deliverDue(): void {
    if (!this.guest.hasUndelivered && this.state === 'watching') this.deliveredUpTo = this.world.seen.writes.length;
    if (this.world.disturbances.isRelistDue) return;
    this.lags.receiveDue();
    for (const write of this.lags.arrived.splice(0)) this.release(write);
    // A rewind also holds the kinds that nothing watches yet. They catch up with the others.
    for (const { kind } of this.guest.watches.held())
      if (!this.lags.started.has(kind) && this.lags.behindFrom(kind) === undefined) this.guest.watches.release(kind);
  }

  /** Waits for the next delayed change. False if there is none. */
  deliverNext(): boolean {
    const { watches } = this.guest;
    const wasHolding = this.lags.receiveNext() || watches.held().length > 0;
    if (this.lags.arrived.length === 0) watches.release();
    return wasHolding;
  }

  /** Breaks the watches for as long as `meanwhile` takes. The informers then list again, and see nothing in between. */
  breakWatches(meanwhile: () => void): void {
    this.state = 'broken';
    meanwhile();
    this.state = 'relisting';
    const unseen = this.lags.takeUnhandled();
    this.deliveredUpTo = Math.min(this.deliveredUpTo, unseen[0]?.position ?? Infinity);
    for (const writes of groupBy(unseen, ({ id }) => id)) {
      const handlings: Handling[] = [];
      for (const write of writes) write.handlings = handlings;
    }
    this.guest.watches.expireWatches();
  }

  /** The informers have all listed again. */
  noteSynced(): void {
    this.state = 'watching';
  }

  noteIdle(): void {
    this.recent.clear();
  }

  /** The position of the first change of this kind that the cache may lack. */
  positionOf(kind: string): number {
    const isCurrent = !this.guest.hasUndelivered && this.state === 'watching';
    const position = isCurrent ? this.world.seen.writes.length : this.deliveredUpTo;
    return Math.min(position, this.lags.behindFrom(kind) ?? Infinity);
  }

  /** The write that a handler is called for. There is none at a start, or in a periodic resync. */
  writeBehind({ type, key, event, resourceVersion, oldResourceVersion }: HandlerStarted): Write | undefined {
    if (resourceVersion === oldResourceVersion) return undefined;
    const writes = this.recent.get(idOf(type, key)) ?? [];
    const isDeletion = (write: Write): boolean => !write.after && write.kind === groupKind(type);
    // A tombstone has the last version that the informer knew.
    const deletion = event === 'delete' ? writes.findLast(isDeletion) : undefined;
    const exact = writes.find((write) => String(write.resourceVersion) === resourceVersion);
    return deletion && exact?.after ? deletion : (exact ?? deletion);
  }

  private release({ kind, resourceVersion, position }: Write): void {
    const { watches } = this.guest;
    const held = watches.held(kind);
    if (held.length > 0) this.deliveredUpTo = Math.min(this.deliveredUpTo, position);
    if (this.lags.behindFrom(kind) === undefined) return watches.release(kind);
    for (const change of held) if (change.resourceVersion <= resourceVersion) watches.releaseNext(kind);
  }
}
