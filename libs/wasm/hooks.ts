import type { Cluster } from '#cluster';
import type { ObjectKey } from '#kube';
import type { ApiCall, Fault, ServerHooks } from '#kube-http';
import type { OutsideRequest, OutsideResponse } from '#sdk';
import type { CachedList, Sighting } from './sightings.js';

/**
 * `intercept` and `outside` run while Go is blocked and before the request has had any effect. They may write to the
 * cluster and call any method of the guest but `step`, `settle` and `rerunHandler`. The others may call only `kill`.
 */
export interface GuestHooks extends Omit<ServerHooks, 'intercept' | 'watchDelayMs'> {
  intercept?(call: ApiCall, from: { by?: number; isInformer: boolean }): Fault | undefined | Promise<Fault | undefined>;
  /** Answers requests to any host but the API server. Nothing means that the connection is refused. */
  outside?(
    request: OutsideRequest,
    by: number | undefined,
  ): OutsideResponse | undefined | Promise<OutsideResponse | undefined>;
  onSighting?(sighting: Sighting): void;
  /** Which of a cached List's items to return, and in what order. They come sorted, and nothing leaves them so. */
  orderCachedList?(list: CachedList): readonly ObjectKey[] | undefined;
  /** Asked when a worker takes a key. False drops it, until something queues it again. */
  mayReconcile?(controller: string, key: ObjectKey): boolean;
}

/** What a guest runs in. */
export interface Surroundings {
  cluster: Cluster;
  /** The virtual time, since 1970. It must not go back. */
  nowMs(): number;
  hooks?: GuestHooks;
}
