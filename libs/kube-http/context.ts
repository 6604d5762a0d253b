import type { Change, Cluster } from '#cluster';
import type { KubeObject } from '#kube';
import type { Catalog } from './catalog.js';
import type { ServerHooks } from './hooks.js';
import type { Reply } from './media.js';
import type { Pages } from './pages.js';
import type { WatchHub } from './watch-hub.js';

/** What the handlers of one server share. */
export interface ServerContext {
  cluster: Cluster;
  catalog: Catalog;
  token: string;
  hooks: ServerHooks;
  pages: Pages;
  watches: WatchHub;
  nowMs(): number;
  /** Whether a request for any version (`resourceVersion=0`) is answered without the changes that watches wait for. */
  hasLaggingCache?: boolean;
  /** Whether a client that prefers protobuf gets it. Go reads it several times faster than JSON. */
  answersInProtobuf?: boolean;
  /** Collects the changes of the call that is running. Calls are synchronous, so there is at most one. */
  callChanges?: Change[];
}

/** Passes the cluster's changes on, to watches after `delayMsOf`, until the returned function is called. */
export function followChanges(context: ServerContext, delayMsOf: (change: Change) => number): () => void {
  const { cluster } = context;
  const earlierOnChange = cluster.onChange;
  cluster.onChange = (change) => {
    earlierOnChange?.(change);
    context.callChanges?.push(change);
    context.catalog.notice(change);
    context.hooks.onChange?.(change);
    context.watches.publish(change, delayMsOf(change));
  };
  return () => {
    cluster.onChange = earlierOnChange;
  };
}

export interface Answer extends Reply {
  /** The stored object that the call was about. */
  object?: KubeObject;
}
