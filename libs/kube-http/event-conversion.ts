import { isMap, type JsonMap, type KubeObject } from '#kube';
import type { Conversion } from './resource.js';

const CORE_NAMES = new Map([
  ['regarding', 'involvedObject'],
  ['note', 'message'],
  ['reportingController', 'reportingComponent'],
  ['deprecatedSource', 'source'],
  ['deprecatedFirstTimestamp', 'firstTimestamp'],
  ['deprecatedLastTimestamp', 'lastTimestamp'],
  ['deprecatedCount', 'count'],
]);
const NEWER_NAMES = new Map([...CORE_NAMES].map(([newer, core]) => [core, newer]));

function renamed(object: JsonMap, names: Map<string, string>, apiVersion: string): JsonMap {
  return {
    ...Object.fromEntries(Object.entries(object).map(([key, value]) => [names.get(key) ?? key, value])),
    apiVersion,
  };
}

/** `events.k8s.io/v1` shows the same objects as the core group's Events, under other field names. */
export const eventConversion: Conversion = {
  storedType: { apiVersion: 'v1', kind: 'Event' },
  toStored: <T>(body: T) => (isMap(body) ? (renamed(body, CORE_NAMES, 'v1') as T) : body),
  fromStored: (object) => renamed(object, NEWER_NAMES, 'events.k8s.io/v1') as KubeObject,
  fieldSelector: (selector) => selector.replace(/(?<=^|,)\w+/g, (field) => CORE_NAMES.get(field) ?? field),
};
