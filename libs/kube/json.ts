export type JsonMap = Record<string, unknown>;

export function isMap(value: unknown): value is JsonMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Never finds what `Object.prototype` holds, so that a key such as `constructor` stays data. */
export function getField(map: JsonMap, key: string): unknown {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Keeps `__proto__` an ordinary key. */
export function setField(map: JsonMap, key: string, value: unknown): void {
  if (key !== '__proto__') map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A deep copy of JSON data, without the fields that are `undefined`. */
export function clone<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(clone) as T;
  const copy: JsonMap = {};
  for (const key in value) {
    const field = value[key];
    if (field === undefined) continue;
    const item = typeof field === 'object' ? clone(field) : field;
    if (key === '__proto__') setField(copy, key, item);
    else copy[key] = item;
  }
  return copy as T;
}

/** Deep equality of JSON data. Key order does not count, and `undefined` equals absent. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (Array.isArray(b)) return false;
  let unmatched = 0;
  for (const key in a) {
    const field = (a as JsonMap)[key];
    if (field === undefined) continue;
    const other = (b as JsonMap)[key];
    if (field !== other && !equal(field, other)) return false;
    unmatched++;
  }
  for (const key in b) if ((b as JsonMap)[key] !== undefined) unmatched--;
  return unmatched === 0;
}
