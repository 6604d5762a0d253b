import type { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import type { QueueKey } from './controller.js';

const UNTIMED_GAP_MS = 60_000;
const DEFAULT_START_MS = Date.UTC(2025, 0, 1);

export interface Step {
  event: HistoryEvent;
  atMs: number;
}

export interface Schedule {
  /** In the cluster before the reconciler starts. */
  initial: HistoryEvent[];
  steps: Step[];
  startMs: number;
  /** `initial` is the whole cluster, with whatever the reconciler was installed with. */
  isInstalled?: boolean;
  /** A cluster that `initial` is added to, and the keys whose work is done there and that are not run. */
  headStart?: { cluster: Cluster; keys: ReadonlySet<QueueKey> };
}

export function scheduleOf(events: readonly HistoryEvent[]): Schedule {
  const isInitial = ({ action, time }: HistoryEvent): boolean => action === 'exists' && time === undefined;
  const timed = events.find(({ time }) => Number.isFinite(Date.parse(time ?? '')));
  const newestMs = events.reduce(
    (newest, { after }) => Math.max(newest, Date.parse(after?.metadata.creationTimestamp ?? '') || 0),
    0,
  );
  const startMs = timed ? Date.parse(timed.time!) - 1000 : newestMs || DEFAULT_START_MS;
  const steps: Step[] = [];
  let atMs = startMs;
  for (const event of events) {
    if (isInitial(event)) continue;
    atMs = Math.max(atMs, Date.parse(event.time ?? '') || atMs + UNTIMED_GAP_MS);
    steps.push({ event, atMs });
  }
  return { initial: events.filter(isInitial), steps, startMs };
}
