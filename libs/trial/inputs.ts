import type { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import type { KubeObject } from '#kube';
import { applyEvent } from './apply-event.js';
import type { Schedule } from './schedule.js';

/** The objects as outside writers leave them, with no reconciler running. */
export interface Inputs {
  /** The target of each step, just after it. */
  after: Map<HistoryEvent, KubeObject | undefined>;
  final: Cluster;
}

export function inputsOf(initial: Cluster, { steps, startMs }: Schedule, seed: number): Inputs {
  let nowMs = startMs;
  const inputs: Inputs = { after: new Map(), final: initial.fork({ nowMs: () => nowMs, seed }) };
  for (const { event, atMs } of steps) {
    nowMs = atMs;
    applyEvent(inputs.final, event);
    inputs.after.set(event, inputs.final.get(event.ref, event.ref));
  }
  return inputs;
}
