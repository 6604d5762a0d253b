import { isMap, setField, type JsonMap, type KubeObject } from '#kube';
import type { Aliases } from './aliases.js';
import { decodeText, openDocument } from './embedded.js';

const SERVER_OWNED = new Set([
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
]);

/** The object with nothing in it that two correct runs may disagree on. */
export function canonical(object: KubeObject, aliases: Aliases): JsonMap {
  const metadata: JsonMap = {};
  for (const [field, value] of Object.entries(object.metadata)) {
    if (!SERVER_OWNED.has(field)) setField(metadata, field, field === 'deletionTimestamp' ? 'set' : value);
  }
  const fields: JsonMap = { ...object, apiVersion: undefined, metadata };
  const encoded = object.kind === 'Secret' ? 'data' : object.kind === 'ConfigMap' ? 'binaryData' : undefined;
  if (encoded && isMap(fields[encoded])) {
    fields[encoded] = Object.fromEntries(
      Object.entries(fields[encoded]).map(([key, value]) => [key, decodeText(String(value)) ?? value]),
    );
  }
  return normalize(fields, aliases) as JsonMap;
}

function normalize(value: unknown, aliases: Aliases): unknown {
  if (typeof value === 'string') {
    const document = openDocument(value) ?? (value.length >= 4 ? openDocument(decodeText(value) ?? '') : undefined);
    return document ? normalize(document, aliases) : aliases.hide(value) || undefined;
  }
  if (Array.isArray(value))
    return value.length > 0 ? value.map((item) => normalize(item, aliases) ?? emptyLike(item)) : undefined;
  if (!isMap(value)) return value ?? undefined;
  let result: JsonMap | undefined;
  for (const key of Object.keys(value)) {
    const field = key === 'observedGeneration' ? undefined : normalize(value[key], aliases);
    if (field !== undefined) setField((result ??= {}), aliases.hide(key), field);
  }
  return result;
}

function emptyLike(item: unknown): unknown {
  return isMap(item) ? {} : item;
}

/** Puts real names back into a canonical value. */
export function readable(value: unknown, show: (text: string) => string): unknown {
  if (typeof value === 'string') return show(value);
  if (Array.isArray(value)) return value.map((item) => readable(item, show));
  if (!isMap(value)) return value ?? null;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [show(key), readable(field, show)]));
}
