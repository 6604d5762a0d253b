import type { FieldSchema } from './field-schema.js';
import { getField, isMap, type JsonMap } from './json.js';

const PLAIN_KEY = /^[A-Za-z_][\w-]*$/;

/** `spec.ports`, or `metadata.labels["app.kubernetes.io/name"]` where a dot would mislead. */
export function childPath(path: string, key: string): string {
  if (!PLAIN_KEY.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

/** Whether `path` is `ancestor` or lies below it. The empty path is the whole object. */
export function isWithin(path: string, ancestor: string): boolean {
  if (!path.startsWith(ancestor)) return false;
  const next = path[ancestor.length];
  return ancestor === '' || next === undefined || next === '.' || next === '[';
}

/** Whether either path lies within the other. */
export function overlaps(path: string, other: string): boolean {
  return isWithin(path, other) || isWithin(other, path);
}

// What every object has, whether or not its schema says so.
const METADATA: FieldSchema = {
  properties: { finalizers: { listType: 'set' }, ownerReferences: { listType: 'map', listKeys: ['uid'] } },
};
const CONDITIONS: FieldSchema = { listType: 'map', listKeys: ['type'] };

export function childSchema(schema: FieldSchema | undefined, key: string): FieldSchema | undefined {
  const declared = schema?.properties && (getField(schema.properties, key) as FieldSchema | undefined);
  if (key === 'metadata' && !declared?.properties?.['finalizers']) return METADATA;
  if (key === 'conditions' && declared?.listType !== 'map') return CONDITIONS;
  return declared ?? schema?.additionalProperties;
}

/** The items of a list by their keys, such as `port=80,protocol=TCP`; nothing unless the keys tell them all apart. */
export function itemsByKey(
  items: readonly unknown[],
  keys: readonly string[],
  itemSchema?: FieldSchema,
): Map<string, JsonMap> | undefined {
  const byKey = new Map<string, JsonMap>();
  for (const item of items) {
    if (!isMap(item)) return undefined;
    const parts: string[] = [];
    for (const key of keys) {
      const value = item[key] ?? itemSchema?.properties?.[key]?.default ?? (key === 'protocol' ? 'TCP' : undefined);
      if (value !== undefined) parts.push(`${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`);
    }
    if (parts.length === 0) return undefined;
    byKey.set(parts.join(','), item);
  }
  return byKey.size === items.length ? byKey : undefined;
}
