import type { Cluster } from '#cluster';
import { formatKey, labelMatcher, objectId, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import type { ListOptions } from '#sdk';
import type { Disturbances, Write } from '#trial';

interface Delayed {
  write: Write;
  dueTick: number;
}

/** The informer cache. It holds no objects: it is the cluster, less the changes that are still on their way. */
export class Cache {
  /** Changes that the cache has, and the watches have yet to handle. */
  arrived: Write[] = [];
  private readonly delayed = new Map<string, Delayed[]>();
  /** An informer starts with a fresh List, so a kind cannot lag before its first use. */
  readonly started = new Set<string>();
  /** While it is held, no change of any kind gets in. */
  private isHeld = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly disturbances: Disturbances,
  ) {}

  start(kind: string): void {
    this.started.add(kind);
  }

  reset(): void {
    this.arrived = [];
    this.delayed.clear();
    this.started.clear();
    this.isHeld = false;
  }

  /** Goes back to before these writes, and stays there until there is nothing else to do. */
  rewind(writes: readonly Write[]): void {
    this.isHeld = writes.length > 0;
    for (const write of writes) this.send(write);
  }

  /** Takes away the changes that no watch has handled, oldest first. The cache then holds the present. */
  takeUnhandled(): Write[] {
    const delayed = [...this.delayed.values()].flat().map(({ write }) => write);
    const writes = [...this.arrived, ...delayed].filter(({ kind }) => this.started.has(kind));
    this.arrived = [];
    this.delayed.clear();
    this.isHeld = false;
    return writes.sort((a, b) => a.position - b.position);
  }

  send(write: Write): void {
    if (!this.isHeld && !this.started.has(write.kind)) return;
    const lag = this.disturbances.lagOf(write.kind);
    const delayed = { write, dueTick: this.disturbances.ticks + lag };
    const waiting = this.delayed.get(write.kind);
    if (waiting) waiting.push(delayed);
    else if (lag > 0 || this.isHeld) this.delayed.set(write.kind, [delayed]);
    else this.arrived.push(write);
  }

  receiveDue(): void {
    if (this.delayed.size === 0) return;
    if (this.disturbances.isCaughtUp) this.arrived = this.takeUnhandled();
    if (this.isHeld) return;
    for (const [kind, waiting] of this.delayed) {
      while (waiting[0] && waiting[0].dueTick <= this.disturbances.ticks) this.arrived.push(waiting.shift()!.write);
      if (waiting.length === 0) this.delayed.delete(kind);
    }
  }

  /** Waits for the next delayed change. False if there is none. */
  receiveNext(): boolean {
    if (this.delayed.size === 0) return false;
    if (this.isHeld) {
      this.arrived = this.takeUnhandled();
      return true;
    }
    const dueTick = Math.min(...[...this.delayed.values()].map((waiting) => waiting[0]!.dueTick));
    this.disturbances.ticks = Math.max(this.disturbances.ticks, dueTick);
    this.receiveDue();
    return true;
  }

  /** The position of the first change of this kind that the cache lacks. */
  behindFrom(kind: string): number | undefined {
    return this.delayed.get(kind)?.[0]?.write.position;
  }

  get(type: ObjectType, key: ObjectKey, kind: string, id: string): KubeObject | undefined {
    const unseen = this.delayed.get(kind)?.find(({ write }) => write.id === id);
    return unseen ? unseen.write.before : this.cluster.get(type, key);
  }

  list(type: ObjectType, query: ListOptions, kind: string): readonly KubeObject[] {
    const live = this.cluster.list(type, query);
    const waiting = this.delayed.get(kind);
    if (!waiting) return live;
    const seen = new Map(waiting.toReversed().map(({ write }) => [write.id, write.before]));
    const matches = labelMatcher(query.labels ?? {});
    const older = [...seen.values()]
      .filter((object) => object !== undefined)
      .filter(
        ({ metadata }) => (!query.namespace || metadata.namespace === query.namespace) && matches(metadata.labels),
      );
    return [...live.filter((object) => !seen.has(objectId(object))), ...older].sort((a, b) =>
      formatKey(a.metadata) < formatKey(b.metadata) ? -1 : 1,
    );
  }
}
