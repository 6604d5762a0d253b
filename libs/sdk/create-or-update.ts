import { getField, isMap, setField, type JsonMap } from '../kube/json.js';
import type { KubeObject } from '../kube/object.js';
import type { Client, NewObject } from './types.js';

/**
 * Whether `actual` has everything that `wanted` sets. Other fields, such as the server's defaults, do not count, but a
 * list must have the same items in the same order. An empty list or map matches an absent one.
 */
export function contains(actual: unknown, wanted: unknown): boolean {
  if (wanted === undefined || actual === wanted) return true;
  if (Array.isArray(wanted)) {
    const items = actual ?? [];
    return Array.isArray(items) && items.length === wanted.length && wanted.every((w, i) => contains(items[i], w));
  }
  if (wanted === null) return actual === undefined;
  const fields = actual ?? {};
  if (!isMap(wanted) || !isMap(fields)) return false;
  for (const key in wanted) {
    const value = wanted[key];
    if (value !== fields[key] && !contains(getField(fields, key), value)) return false;
  }
  return true;
}

function overlay(target: JsonMap, wanted: JsonMap): void {
  for (const [key, value] of Object.entries(wanted)) {
    const old = getField(target, key);
    if (isMap(old) && isMap(value)) overlay(old, value);
    else if (!contains(old, value)) setField(target, key, value ?? undefined);
  }
}

/**
 * Creates `wanted` if there is no `existing` object, and otherwise updates `existing` unless it `contains` `wanted`.
 * Maps are merged, lists are replaced, and `null` removes a field. Returns the object as stored.
 */
export function createOrUpdate(
  client: Client,
  existing: KubeObject | undefined,
  wanted: NewObject,
): Promise<KubeObject> {
  if (!existing) return client.create(wanted);
  if (contains(existing, wanted)) return Promise.resolve(existing);
  overlay(existing, wanted);
  return client.update(existing);
}
