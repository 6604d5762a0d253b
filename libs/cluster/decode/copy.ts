import { badRequest, getField, isMap, setField, type JsonMap } from '#kube';

/** Far past any real object, and short of the stack's end. It is what stops an object that contains itself. */
const MAX_DEPTH = 1500;

/** One value as `JSON.stringify` would see it. */
export function asJson(value: unknown): unknown {
  switch (typeof value) {
    case 'object':
      return typeof (value as JsonMap | null)?.['toJSON'] === 'function' ? (value as Date).toJSON() : value;
    case 'number':
      return Number.isFinite(value) ? value + 0 : null;
    case 'string':
    case 'boolean':
      return value;
    case 'bigint':
      throw badRequest(`the BigInt ${value} cannot be sent as JSON; use a number or a string`);
    default:
      return undefined;
  }
}

/** `previous` if it has the very same fields, so that versions of an object share what did not change. */
export function sharedMap(fresh: JsonMap, previous: JsonMap | undefined): JsonMap {
  if (!previous) return fresh;
  let unmatched = 0;
  for (const key in fresh) {
    if (fresh[key] !== previous[key]) return fresh;
    unmatched++;
  }
  return unmatched === Object.keys(previous).length ? previous : fresh;
}

export function sharedList(fresh: unknown[], previous: unknown[] | undefined): unknown[] {
  if (previous?.length !== fresh.length) return fresh;
  for (let i = 0; i < fresh.length; i++) if (fresh[i] !== previous[i]) return fresh;
  return previous;
}

/** A copy of data that has no schema, sharing with `previous`. */
export function copyJson(value: unknown, previous: unknown, depth = 0): unknown {
  if (typeof value !== 'object' || value === null || value === previous) return value;
  if (depth > MAX_DEPTH) throw badRequest(`the object contains itself, or is nested over ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) {
    const old = Array.isArray(previous) ? previous : undefined;
    const items: unknown[] = [];
    for (let i = 0; i < value.length; i++) items.push(copyJson(asJson(value[i]) ?? null, old?.[i], depth + 1));
    return sharedList(items, old);
  }
  const old = isMap(previous) ? previous : undefined;
  const copy: JsonMap = {};
  for (const key in value) {
    const field = asJson((value as JsonMap)[key]);
    if (field === undefined) continue;
    setField(copy, key, typeof field === 'object' ? copyJson(field, old && getField(old, key), depth + 1) : field);
  }
  return sharedMap(copy, old);
}
