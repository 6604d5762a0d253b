import { childSchema, itemsByKey } from './field-path.js';
import type { FieldSchema } from './field-schema.js';
import { equal, getField, isMap, setField, type JsonMap } from './json.js';

/** Makes to `current` the change that turned `before` into `after`, and keeps all else. Mutates nothing. */
export function applyChange<T>(current: T, before: unknown, after: unknown, schema?: FieldSchema): T {
  return merge(current, before, after, schema) as T;
}

function merge(current: unknown, before: unknown, after: unknown, schema: FieldSchema | undefined): unknown {
  if (equal(before, after)) return current;
  if (equal(current, before)) return after;
  const absentOr = (value: unknown, test: (value: unknown) => boolean): boolean => value === undefined || test(value);
  const sides = [current, before, after];
  let merged: JsonMap | unknown[] | undefined;
  if (sides.every((side) => absentOr(side, isMap))) {
    // With nothing to merge into, half of a structure would be one that nobody wrote. Labels and the like are plain maps.
    if (current === undefined && !Object.values(after ?? {}).every((value) => typeof value === 'string')) return after;
    merged = mergeMaps((current ?? {}) as JsonMap, (before ?? {}) as JsonMap, (after ?? {}) as JsonMap, schema);
  } else if (sides.every((side) => absentOr(side, Array.isArray))) {
    merged = mergeLists((current ?? []) as unknown[], (before ?? []) as unknown[], (after ?? []) as unknown[], schema);
  }
  if (merged === undefined) return after;
  return after === undefined && Object.keys(merged).length === 0 ? undefined : merged;
}

function mergeMaps(current: JsonMap, before: JsonMap, after: JsonMap, schema: FieldSchema | undefined): JsonMap {
  const merged = { ...current };
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const value = merge(getField(current, key), getField(before, key), getField(after, key), childSchema(schema, key));
    if (value === undefined) delete merged[key];
    else setField(merged, key, value);
  }
  return merged;
}

/** Nothing for an atomic list, which is replaced whole. */
function mergeLists(
  current: unknown[],
  before: unknown[],
  after: unknown[],
  schema: FieldSchema | undefined,
): unknown[] | undefined {
  if (schema?.listType === 'set') {
    const kept = current.filter((item) => after.includes(item) || !before.includes(item));
    return [...kept, ...after.filter((item) => !before.includes(item) && !kept.includes(item))];
  }
  if (schema?.listType !== 'map' || !schema.listKeys) return undefined;
  const [held, old, wanted] = [current, before, after].map((items) =>
    itemsByKey(items, schema.listKeys!, schema.items),
  );
  if (!held || !old || !wanted) return undefined;
  return [...new Set([...wanted.keys(), ...held.keys()])]
    .filter((key) => wanted.has(key) || !old.has(key))
    .map((key) => merge(held.get(key), old.get(key), wanted.get(key), schema.items))
    .filter((item) => item !== undefined);
}
