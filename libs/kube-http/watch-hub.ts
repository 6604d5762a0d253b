import type { Change, Cluster } from '#cluster';
import type { ApiError } from '#kube';
import type { ApiRequest } from './api-request.js';
import type { Outlet } from './exchange.js';
import type { OpenWatch } from './hooks.js';
import { expired } from './status.js';

export const LEASE = 'Lease.coordination.k8s.io';

/** All that it takes to go on with a watch: what was asked, and the version after which changes count. */
export interface WatchPosition {
  request: ApiRequest;
  from: number;
}

export interface Watcher {
  description: OpenWatch;
  position: WatchPosition;
  outlet: Outlet;
  /** Events written to the response that have not reached its socket. */
  unsent: number;
  deliver(change: Change): void;
  bookmark(): void;
  fail(error: ApiError): void;
  end(): void;
}

interface Delayed {
  change: Change;
  dueAtMs: number;
}

// Past this, the oldest are delivered early, as if the lag had been shorter.
const MAX_DELAYED_PER_KIND = 100_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Carries the cluster's changes to its watchers, each kind at its own pace, and keeps the latest for those who resume. */
export class WatchHub {
  readonly watchers = new Set<Watcher>();
  lastEventAtMs = 0;
  private history: Change[] = [];
  /** Per kind, the newest version that the history has dropped. */
  private dropped = new Map<string, number>();
  private oldestVersion: number;
  private readonly delayed = new Map<string, Delayed[]>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private waiting: (() => void)[] = [];

  constructor(
    private readonly cluster: Cluster,
    private readonly historySize: number,
  ) {
    this.oldestVersion = cluster.resourceVersion;
  }

  /** The same history and held events, without the watchers. */
  copyFor(cluster: Cluster): WatchHub {
    const copy = new WatchHub(cluster, this.historySize);
    copy.history = [...this.history];
    copy.dropped = new Map(this.dropped);
    copy.oldestVersion = this.oldestVersion;
    for (const change of this.undelivered()) copy.publish(change, Infinity);
    return copy;
  }

  /** Holds changes from before the hub was made. */
  rewind(changes: readonly Change[]): void {
    for (const change of changes) {
      this.oldestVersion = Math.min(this.oldestVersion, change.resourceVersion - 1);
      this.publish(change, Infinity);
    }
  }

  undelivered(kind?: string): Change[] {
    const queues = kind === undefined ? [...this.delayed.values()] : [this.delayed.get(kind) ?? []];
    return queues.flat().map(({ change }) => change);
  }

  publish(change: Change, delayMs: number): void {
    const queue = this.delayed.get(change.kind) ?? [];
    this.delayed.set(change.kind, queue);
    queue.push({ change, dueAtMs: delayMs > 0 ? performance.now() + delayMs : 0 });
    if (queue.length > MAX_DELAYED_PER_KIND) queue[0]!.dueAtMs = 0;
    this.deliverDue(change.kind, performance.now());
  }

  release(kind?: string): void {
    for (const each of kind === undefined ? this.delayed.keys() : [kind]) this.deliverDue(each, Infinity);
  }

  releaseNext(kind: string): void {
    const next = this.delayed.get(kind)?.[0];
    if (next) next.dueAtMs = 0;
    this.deliverDue(kind, performance.now());
  }

  /** What has been delivered since `version`, or a 410. */
  since(kind: string, version: number): Change[] {
    const oldest = Math.max(this.oldestVersion, this.dropped.get(kind) ?? 0);
    if (version < oldest) throw expired(`too old resource version: ${version} (${oldest})`);
    return this.history.filter((change) => change.kind === kind && change.resourceVersion > version);
  }

  /** The version up to which every change of a kind has been delivered. */
  deliveredVersion(kind: string): number {
    const next = this.delayed.get(kind)?.[0];
    return next ? next.change.resourceVersion - 1 : this.cluster.resourceVersion;
  }

  get pending(): number {
    let count = 0;
    for (const queue of this.delayed.values()) if (queue[0]?.dueAtMs !== Infinity) count += queue.length;
    for (const watcher of this.watchers) count += watcher.unsent;
    return count;
  }

  flushed(): Promise<void> {
    return new Promise((resolve) => {
      this.waiting.push(resolve);
      this.checkFlushed();
    });
  }

  checkFlushed(): void {
    if (this.waiting.length === 0 || this.timers.size > 0 || [...this.watchers].some(({ unsent }) => unsent > 0))
      return;
    for (const resolve of this.waiting.splice(0)) resolve();
  }

  /** Forgets the history, so that only a watch from the present version can open. */
  compact(): void {
    this.history = [];
    this.oldestVersion = this.cluster.resourceVersion;
  }

  private deliverDue(kind: string, nowMs: number): void {
    clearTimeout(this.timers.get(kind));
    this.timers.delete(kind);
    const queue = this.delayed.get(kind) ?? [];
    const firstLate = queue.findIndex(({ dueAtMs }) => dueAtMs > nowMs);
    for (const { change } of queue.splice(0, firstLate < 0 ? queue.length : firstLate)) {
      this.remember(change);
      for (const watcher of this.watchers) if (watcher.description.kind === kind) watcher.deliver(change);
    }
    if (queue[0] && queue[0].dueAtMs !== Infinity) {
      const waitMs = Math.min(queue[0].dueAtMs - nowMs, MAX_TIMER_MS);
      this.timers.set(
        kind,
        setTimeout(() => this.deliverDue(kind, performance.now()), waitMs),
      );
    }
    this.checkFlushed();
  }

  private remember(change: Change): void {
    if (this.history.push(change) <= this.historySize) return;
    const { kind, resourceVersion } = this.history.shift()!;
    this.dropped.set(kind, resourceVersion);
  }
}
