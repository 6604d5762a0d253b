import type { Change, Cluster } from '#cluster';
import type { KubeObject } from '#kube';
import type { ServerHooks } from './hooks.js';
import type { Reply } from './media.js';
import type { Pages } from './pages.js';
import type { WatchHub } from './watch-hub.js';

/** What the handlers of one server share. */
export interface ServerContext {
  cluster: Cluster;
  hooks: ServerHooks;
  pages: Pages;
  watches: WatchHub;
  nowMs(): number;
  /** Collects the changes of the call that is running. Calls are synchronous, so there is at most one. */
  callChanges?: Change[];
}

export interface Answer extends Reply {
  /** The stored object that the call was about. */
  object?: KubeObject;
}
