import type { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import type { ObjectRef } from '#kube';
import type { Activity, Credentials, ServerHooks } from '#kube-http';

export interface Landing {
  /** Why the event had no effect. */
  skipped?: string;
  changedKinds: string[];
}

/** A cluster that a program can connect to: simulated, or real behind a proxy. */
export interface World {
  port: number;
  credentials: Credentials;
  setHooks(hooks: ServerHooks): void;
  activity(): Activity;
  /** A copy that later writes leave alone. */
  snapshot(): Promise<Cluster>;
  /** Whether the event's target is still absent, or its name still held. */
  isBlocked(event: HistoryEvent): Promise<boolean>;
  land(event: HistoryEvent): Promise<Landing>;
  remove(ref: ObjectRef): Promise<void>;
  close(): Promise<void>;
}
