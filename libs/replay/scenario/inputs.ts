import { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import type { KubeObject } from '#kube';
import { landEvent } from './land-event.js';
import type { Schedule } from './schedule.js';

/** The objects as outside writers leave them, with no reconciler running. */
export interface Inputs {
  initial: Cluster;
  /** The target of each step, just after it. */
  after: Map<HistoryEvent, KubeObject | undefined>;
  final: Cluster;
}

export function inputsOf({ initial, steps, startMs }: Schedule, seed: number): Inputs {
  let nowMs = startMs;
  const cluster = new Cluster({ nowMs: () => nowMs, seed });
  for (const event of initial) landEvent(cluster, event);
  const inputs: Inputs = { initial: cluster.fork(), after: new Map(), final: cluster };
  for (const { event, atMs } of steps) {
    nowMs = atMs;
    landEvent(cluster, event);
    inputs.after.set(event, cluster.get(event.ref, event.ref));
  }
  return inputs;
}
