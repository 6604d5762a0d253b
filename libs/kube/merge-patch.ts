import { getField, isMap, setField, type JsonMap } from './json.js';

/** RFC 7386. Mutates nothing: the result shares its parts with both arguments. */
export function mergePatch<T>(target: T, patch: unknown): T {
  if (!isMap(patch) || typeof patch['toJSON'] === 'function') return patch as T;
  const merged: JsonMap = isMap(target) ? { ...target } : {};
  for (const key in patch) {
    const value = patch[key];
    if (value === null) delete merged[key];
    else if (value !== undefined) setField(merged, key, mergePatch(getField(merged, key), value));
  }
  return merged as T;
}
