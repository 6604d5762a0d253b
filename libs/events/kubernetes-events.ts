import { isMap, type ObjectRef } from '#kube';
import { mapOf, textOf } from './formats/format.js';
import { compareText } from './history/order.js';
import { digestOf } from './seal.js';
import { spellsSecret, withoutSecretValues } from './secrets-in-text.js';
import { canonicalTime } from './time.js';

/** What a component reported about an object, as `kubectl get events` shows it. It is no part of the history. */
export interface KubernetesEvent {
  /** The same for every state of one Event. */
  id: string;
  ref: ObjectRef;
  type: string;
  reason: string;
  message: string;
  source?: string;
  count: number;
  firstTime?: string;
  /** When it last happened. */
  time?: string;
}

export const MAX_KUBERNETES_EVENTS = 50_000;
const MAX_MESSAGE_LENGTH = 1024;
const MAX_NAME_LENGTH = 253;

// A copy, since a slice would keep its whole line in memory.
const cut = (value: unknown, length = MAX_NAME_LENGTH): string | undefined =>
  textOf(value) && Buffer.from(textOf(value)!.slice(0, length)).toString();

/** From an Event of either API group. Undefined if it names no object. */
export function kubernetesEventOf(body: unknown, hidesSecrets: boolean): KubernetesEvent | undefined {
  if (!isMap(body)) return undefined;
  const about = mapOf(body.involvedObject ?? body.regarding);
  const kind = cut(about.kind);
  const name = cut(about.name);
  if (!kind || !name) return undefined;
  const metadata = mapOf(body.metadata);
  const series = mapOf(body.series);
  const text = textOf(body.message ?? body.note) ?? '';
  const message = cut(text, MAX_MESSAGE_LENGTH) ?? '';
  const mayQuoteSecret = hidesSecrets && (kind === 'Secret' || spellsSecret(text));
  const first = body.firstTimestamp ?? body.deprecatedFirstTimestamp ?? body.eventTime ?? metadata.creationTimestamp;
  const last = series.lastObservedTime ?? body.lastTimestamp ?? body.deprecatedLastTimestamp ?? first;
  const count = Number(textOf(series.count ?? body.count ?? body.deprecatedCount));
  const source = body.reportingComponent || body.reportingController || mapOf(body.source).component;
  return {
    id: digestOf([metadata.namespace, metadata.name, kind, name, body.reason].map(textOf).join('\n')),
    ref: { apiVersion: cut(about.apiVersion) ?? 'v1', kind, namespace: cut(about.namespace), name },
    type: cut(body.type) ?? 'Normal',
    reason: cut(body.reason) ?? '',
    message: mayQuoteSecret ? withoutSecretValues(message) : message,
    source: cut(source),
    count: Number.isSafeInteger(count) && count > 0 ? count : 1,
    firstTime: canonicalTime(first),
    time: canonicalTime(last),
  };
}

/** Orders two states of one Event, and Events among each other. */
function compareEvents(a: KubernetesEvent, b: KubernetesEvent): number {
  return compareText(a.time ?? '', b.time ?? '') || a.count - b.count;
}

/** The Events of one upload: the last state of each, and at most so many of the latest. */
export class KubernetesEvents {
  dropped = 0;
  private byId = new Map<string, KubernetesEvent>();

  add(event: KubernetesEvent): void {
    const known = this.byId.get(event.id);
    if (!known || compareEvents(event, known) >= 0) this.byId.set(event.id, event);
    if (this.byId.size >= MAX_KUBERNETES_EVENTS * 1.25) this.oldestFirst();
  }

  oldestFirst(): KubernetesEvent[] {
    const kept = [...this.byId.values()].sort(compareEvents).slice(-MAX_KUBERNETES_EVENTS);
    this.dropped += this.byId.size - kept.length;
    this.byId = new Map(kept.map((event) => [event.id, event]));
    return kept;
  }
}
