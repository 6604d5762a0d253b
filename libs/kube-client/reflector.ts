import { setTimeout as sleep } from 'node:timers/promises';
import { objectId, type KubeObject } from '#kube';
import { RequestFailure, type ReadOnlyClient } from './client.js';
import { pathOf, type Resource } from './discovery.js';

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: object;
  /** Learnt from a List, so the change happened at some earlier time. */
  listed?: true;
}

export interface Listener {
  /** The watch waits for this, so that a slow consumer holds the server back and fills no queue. */
  event(event: WatchEvent): Promise<void>;
  interrupted(reason: string): void;
}

const PAGE_SIZE = 500;
const WATCH_SECONDS = 300;
const [MIN_PAUSE_MS, MAX_PAUSE_MS] = [200, 15_000];

/** Lists one resource and then follows it, as client-go's reflector does. */
export class Reflector {
  isWatching = false;
  private version?: string;
  /** The objects as last reported, as text, to tell from a new List what went while the watch was broken. */
  private readonly known = new Map<string, { version?: string; uid?: string; json: string }>();

  constructor(
    private readonly client: ReadOnlyClient,
    readonly resource: Resource,
    readonly namespace: string | undefined,
    private readonly listener: Listener,
  ) {}

  /** An object that an earlier recording left in existence. */
  remember(object: KubeObject): void {
    const { resourceVersion: version, uid } = object.metadata;
    this.known.set(objectId(object), { version, uid, json: JSON.stringify(object) });
  }

  /** Fails unless the server allows both a List and a watch. */
  async checkAccess(): Promise<void> {
    const path = pathOf(this.resource, this.namespace);
    const { metadata } = await this.client.get<KubeObject>(`${path}?limit=1`);
    const watch = await this.client.watch(
      `${path}?watch=true&timeoutSeconds=1&resourceVersion=${metadata.resourceVersion}`,
    );
    void watch[Symbol.asyncIterator]()
      .next()
      .catch(() => {});
  }

  async list(): Promise<void> {
    try {
      await this.listInPages(PAGE_SIZE);
    } catch (error) {
      if (!(error instanceof RequestFailure) || error.code !== 410) throw error;
      // The continue token expired, and might again. A limit of 0 asks for everything at once.
      await this.listInPages(0);
    }
  }

  private async listInPages(pageSize: number): Promise<void> {
    const { apiVersion, kind } = this.resource;
    const missing = new Set(this.known.keys());
    let metadata: { continue?: string; resourceVersion?: string } = {};
    do {
      const query = new URLSearchParams({ limit: `${pageSize}`, continue: metadata.continue ?? '' });
      const page = await this.client.get<{ metadata: typeof metadata; items?: KubeObject[] }>(
        `${pathOf(this.resource, this.namespace)}?${query}`,
      );
      for (const item of page.items ?? []) {
        const object = { ...item, apiVersion, kind };
        const known = this.known.get(objectId(object));
        missing.delete(objectId(object));
        if (known && known.version === object.metadata.resourceVersion) continue;
        const isReplaced = known && known.uid !== object.metadata.uid;
        if (isReplaced) await this.report({ type: 'DELETED', listed: true, object: JSON.parse(known.json) });
        await this.report({ type: known && !isReplaced ? 'MODIFIED' : 'ADDED', listed: true, object });
      }
      metadata = page.metadata;
    } while (metadata.continue);
    for (const id of missing)
      await this.report({ type: 'DELETED', listed: true, object: JSON.parse(this.known.get(id)!.json) });
    this.version = metadata.resourceVersion;
  }

  /** Until the client's signal aborts. Resumes where a watch broke off, and lists again if the server no longer can. */
  async follow(): Promise<void> {
    const { signal } = this.client;
    let pauseMs = MIN_PAUSE_MS;
    while (!signal.aborted) {
      try {
        if (this.version === undefined) await this.list();
        await this.watch();
        pauseMs = MIN_PAUSE_MS;
      } catch (error) {
        if (signal.aborted) return;
        pauseMs = this.isWatching ? MIN_PAUSE_MS : Math.min(pauseMs * 2, MAX_PAUSE_MS);
        this.isWatching = false;
        await this.recover(error as Error);
      }
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  private async watch(): Promise<void> {
    const query = new URLSearchParams({
      watch: 'true',
      allowWatchBookmarks: 'true',
      timeoutSeconds: `${WATCH_SECONDS}`,
      resourceVersion: this.version ?? '',
    });
    const events = await this.client.watch<{ type: WatchEvent['type']; object: KubeObject }>(
      `${pathOf(this.resource, this.namespace)}?${query}`,
    );
    this.isWatching = true;
    for await (const { type, object } of events) {
      if (type === 'ERROR') throw new RequestFailure(object.code, object.message);
      const version = object.metadata.resourceVersion;
      if (type !== 'BOOKMARK') await this.report({ type, object });
      this.version = version;
    }
  }

  private async recover(error: Error): Promise<void> {
    const isExpired =
      error instanceof RequestFailure && (error.code === 410 || /too large resource version/i.test(error.message));
    this.listener.interrupted(`${error.message}; ${isExpired ? 'listing again' : 'retrying'}`);
    if (!isExpired || this.version === undefined) return;
    this.version = undefined;
    await this.listener.event({
      type: 'ERROR',
      object: { apiVersion: 'v1', kind: 'Status', code: 410, message: error.message },
    });
  }

  private async report(event: WatchEvent & { object: KubeObject }): Promise<void> {
    if (event.type === 'DELETED') this.known.delete(objectId(event.object));
    else this.remember(event.object);
    await this.listener.event(event);
  }
}
