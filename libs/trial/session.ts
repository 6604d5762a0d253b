import type { Cluster, ClusterEnvironment } from '#cluster';
import { refId, type ObjectRef } from '#kube';
import type { Invocation } from './observation.js';

export interface Acceptance {
  kind: string;
  /** The kind of the object. */
  object: string | undefined;
  path: string;
  reason: string;
}

/** What trials learn by the way, for the report. */
export class Notes {
  /** Every kind that the reconciler used, and whether it read or watched it. */
  readonly kinds = new Map<string, boolean>();
  readonly warnings = new Set<string>();
  /** Reasons why a replay with no divergence is not clean, one for each topic. */
  readonly doubts = new Map<string, string>();
  /** Why a check was left out or cut short, by its name. */
  readonly notChecked = new Map<string, string>();
  /** The differences that were explained or declared, each once however many trials have it. */
  readonly accepted = new Map<string, Acceptance>();
  /** The places of the `expect` entries that have covered something. */
  readonly matched = new Set<number>();

  /** It is counted under `heading`, if that is a field above it. */
  accept(kind: string, object: ObjectRef | undefined, path: string, reason: string, heading = path): void {
    this.accepted.set(`${kind} ${object && refId(object)} ${path} ${reason}`, {
      kind,
      object: object?.kind,
      path: heading,
      reason,
    });
  }

  doubt(topic: string, reason: string): void {
    if (!this.doubts.has(topic)) this.doubts.set(topic, reason);
  }
}

/** Lets the thread that runs a trial be watched from outside, since code that spins never yields. */
export interface Monitor {
  /** The user's code is about to run. Throws to end the trial, if this invocation is known never to return. */
  enter(invocation: Invocation): void;
  leave(): void;
  throwIfCancelled(): void;
}

/** What the trials of one task share. */
export interface Session {
  notes: Notes;
  monitor?: Monitor;
  /** Fills a real API server with the objects of `from`. Without it, trials run on the simulated cluster. */
  realCluster?(from: Cluster, environment: ClusterEnvironment): Cluster;
}
