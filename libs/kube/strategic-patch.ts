import { getField, isMap, setField, type JsonMap } from './json.js';
import { badRequest, unexpected } from './refusal.js';
import type { Schema } from './schema.js';

const ORDER = '$setElementOrder/';
const DELETE_FROM = '$deleteFromPrimitiveList/';

/** A strategic merge patch, with all its `$` directives. Mutates nothing. */
export function strategicPatch<T>(target: T, patch: unknown, schema?: Schema): T {
  if (!isMap(patch)) throw badRequest('a strategic merge patch must be an object');
  return mergeMap(isMap(target) ? target : {}, patch, schema) as T;
}

function listIn(map: JsonMap, key: string): unknown[] {
  const list = getField(map, key) ?? [];
  if (!Array.isArray(list)) throw badRequest(`invalid strategic merge patch: ${key} must be a list`);
  return list;
}

function mergeMap(target: JsonMap, patch: JsonMap, schema: Schema | undefined): JsonMap {
  const { $patch: directive, $retainKeys: retained, ...fields } = patch;
  if (directive === 'delete') return {};
  if (directive === 'replace') return fields;
  if (directive !== undefined) throw unexpected(`unknown patch type: ${JSON.stringify(directive)}`);
  const merged = { ...target };
  if (retained !== undefined) {
    const kept = listIn(patch, '$retainKeys');
    const stray = Object.keys(fields).find(
      (key) => !key.startsWith('$') && fields[key] !== null && !kept.includes(key),
    );
    if (stray) throw badRequest(`invalid patch format of retainKeys: it lacks "${stray}"`);
    for (const key in merged) if (!kept.includes(key)) delete merged[key];
  }
  const schemaOf = (key: string): Schema | undefined =>
    schema?.properties ? (getField(schema.properties, key) as Schema | undefined) : schema?.additionalProperties;
  for (const [key, value] of Object.entries(fields)) {
    if (value === undefined || key.startsWith(ORDER) || key.startsWith(DELETE_FROM)) continue;
    if (value === null) delete merged[key];
    else setField(merged, key, mergeValue(getField(merged, key), value, schemaOf(key)));
  }
  for (const key in fields) {
    const name = key.slice(key.indexOf('/') + 1);
    if (!Array.isArray(getField(merged, name))) continue;
    if (key.startsWith(ORDER)) {
      const before = Array.isArray(target[name]) ? target[name] : [];
      merged[name] = ordered(listIn(merged, name), listIn(fields, key), before, schemaOf(name)?.patchKey);
    } else if (key.startsWith(DELETE_FROM)) {
      merged[name] = listIn(merged, name).filter((item) => !listIn(fields, key).includes(item));
    }
  }
  return merged;
}

function mergeValue(target: unknown, patch: unknown, schema: Schema | undefined): unknown {
  if (Array.isArray(patch)) {
    return schema?.patchMerges ? mergeList(Array.isArray(target) ? target : [], patch, schema) : patch;
  }
  if (!isMap(patch) || typeof patch['toJSON'] === 'function') return patch;
  // Where there is nothing to merge into, kube-apiserver drops a value that holds a directive.
  if (!isMap(target) && patch['$patch'] !== undefined) return undefined;
  return mergeMap(isMap(target) ? target : {}, patch, schema);
}

function mergeList(target: unknown[], patch: unknown[], { patchKey, items }: Schema): unknown[] {
  if (patchKey === undefined) return ordered([...new Set([...target, ...patch])], patch, target, undefined);
  if (!patch.every(isMap)) throw badRequest('invalid strategic merge patch: the items of this list are objects');
  const changes = patch.filter((item) => item['$patch'] === undefined);
  if (target.length === 0 || patch.some((item) => item['$patch'] === 'replace')) return changes;
  const keyless = patch.find((item) => item[patchKey] === undefined);
  if (keyless) {
    throw unexpected(`map: ${JSON.stringify(keyless)} does not contain declared merge key: ${patchKey}`);
  }
  const deleted = patch.filter((item) => item['$patch'] === 'delete').map((item) => item[patchKey]);
  const kept = target.filter(isMap).filter((item) => !deleted.includes(item[patchKey]));
  const merged = [...kept];
  for (const change of changes) {
    const index = merged.findIndex((item) => item[patchKey] === change[patchKey]);
    if (index < 0) merged.push(change);
    else merged[index] = mergeMap(merged[index]!, change, items);
  }
  return ordered(merged, changes, kept, patchKey);
}

/** Items that the patch names follow its order. Each of the rest stays ahead of those that it was ahead of. */
function ordered(merged: unknown[], order: unknown[], before: unknown[], patchKey: string | undefined): unknown[] {
  const idOf = (item: unknown): unknown => (patchKey !== undefined && isMap(item) ? item[patchKey] : item);
  const rankIn = (list: unknown[]): ((item: unknown) => number) => {
    const ids = list.map(idOf);
    return (item) => ids.indexOf(idOf(item));
  };
  const [wanted, was] = [rankIn(order), rankIn(before)];
  const named = merged.filter((item) => wanted(item) >= 0).sort((a, b) => wanted(a) - wanted(b));
  const others = merged.filter((item) => wanted(item) < 0).sort((a, b) => was(a) - was(b));
  const result: unknown[] = [];
  for (const item of named) {
    while (others.length > 0 && was(others[0]) >= 0 && was(others[0]) < was(item)) result.push(others.shift());
    result.push(item);
  }
  return [...result, ...others];
}
