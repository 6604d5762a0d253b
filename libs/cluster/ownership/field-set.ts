import { equal, getField, isMap, setField, type JsonMap, type Schema } from '#kube';

/**
 * Paths of fields. A path is a series of steps as `managedFields` spells them (`f:spec`, `k:{"port":80}`, `v:"a"`),
 * each behind a SEPARATOR.
 */
export type FieldSet = ReadonlySet<string>;
export const SEPARATOR = '\0';

export interface Part {
  /** The part's key, if its parent is a map. */
  key?: string;
  value: unknown;
  schema: Schema | undefined;
}

export function fieldSchema(schema: Schema | undefined, key: string): Schema | undefined {
  return (
    (schema?.properties && (getField(schema.properties, key) as Schema | undefined)) ?? schema?.additionalProperties
  );
}

export function itemStep(item: unknown, { listType, listKeys = [], items }: Schema): string {
  if (listType === 'set' || !isMap(item)) return `v:${JSON.stringify(item)}`;
  const keys = listKeys.toSorted().map((key) => [key, item[key] ?? items?.properties?.[key]?.default]);
  return `k:${JSON.stringify(Object.fromEntries(keys))}`;
}

/** The parts of a value that can have different owners, by step. Nothing for a value that is owned whole. */
export function partsOf(value: unknown, schema: Schema | undefined): Map<string, Part> | undefined {
  const parts = new Map<string, Part>();
  if (isMap(value) && schema?.mapType !== 'atomic') {
    for (const key in value) parts.set(`f:${key}`, { key, value: value[key], schema: fieldSchema(schema, key) });
  } else if (Array.isArray(value) && (schema?.listType === 'map' || schema?.listType === 'set')) {
    for (const item of value) parts.set(itemStep(item, schema), { value: item, schema: schema.items });
  } else return undefined;
  return parts;
}

/** The map or list, like `original`, that has these parts. */
export function assemble(original: unknown, parts: Part[]): unknown {
  if (Array.isArray(original)) return parts.map(({ value }) => value);
  const map: JsonMap = {};
  for (const { key, value } of parts) setField(map, key!, value);
  return map;
}

export interface Comparison {
  /** Added or given another value. */
  changed: Set<string>;
  removed: Set<string>;
}

export function compareFields(
  before: unknown,
  after: unknown,
  schema: Schema | undefined,
  path = '',
  found: Comparison = { changed: new Set(), removed: new Set() },
): Comparison {
  if (before === after) return found;
  const [old, current] = [partsOf(before, schema), partsOf(after, schema)];
  const hasParts = (old ?? before === null) && (current ?? after === null);
  if (after === undefined) found.removed.add(path);
  else if (before === undefined || !(hasParts || equal(before, after))) found.changed.add(path);
  for (const [step, part] of current ?? []) {
    compareFields(old?.get(step)?.value, part.value, part.schema, path + SEPARATOR + step, found);
  }
  for (const [step, part] of old ?? []) {
    if (!current?.has(step)) compareFields(part.value, undefined, part.schema, path + SEPARATOR + step, found);
  }
  return found;
}

/** What an applied configuration claims: its leaves, its list items, and the entries of its maps. */
export function appliedFields(
  value: unknown,
  schema: Schema | undefined,
  path = '',
  found = new Set<string>(),
): Set<string> {
  const parts = partsOf(value, schema);
  if (!parts || (parts.size === 0 && isMap(value))) found.add(path);
  for (const [step, { key, value: part, schema: partSchema }] of parts ?? []) {
    if (key === undefined || !schema?.properties || !Object.hasOwn(schema.properties, key))
      found.add(path + SEPARATOR + step);
    appliedFields(part, partSchema, path + SEPARATOR + step, found);
  }
  return found;
}

export function filtered(fields: FieldSet, keeps: (path: string) => boolean): Set<string> {
  return new Set([...fields].filter(keeps));
}

export function toFieldsV1(fields: FieldSet): JsonMap {
  const root: JsonMap = {};
  const nodes = new Map([['', root]]);
  // Sorting puts a path before those below it.
  for (const path of [...fields].sort()) {
    let parentPath = '';
    for (const step of path.split(SEPARATOR).slice(1)) {
      const parent = nodes.get(parentPath)!;
      if (fields.has(parentPath)) parent['.'] = {};
      parentPath += SEPARATOR + step;
      nodes.set(parentPath, (parent[step] ??= {}) as JsonMap);
    }
  }
  return root;
}

export function fromFieldsV1(node: unknown, path = '', found = new Set<string>()): Set<string> {
  if (!isMap(node)) return found;
  const steps = Object.keys(node).filter((step) => /^[fkvi]:/.test(step));
  if (path && (steps.length === 0 || '.' in node)) found.add(path);
  for (const step of steps) fromFieldsV1(node[step], path + SEPARATOR + step, found);
  return found;
}

/** `.spec.ports[port=80,protocol="TCP"].name`, as a conflict names a field. */
export function formatPath(path: string): string {
  const format = (step: string): string => {
    const text = step.slice(2);
    if (step.startsWith('f:')) return `.${text}`;
    if (!step.startsWith('k:')) return `[=${text}]`;
    return `[${Object.entries(JSON.parse(text) as JsonMap)
      .map(([key, value]) => `${key}=${JSON.stringify(value)}`)
      .join(',')}]`;
  };
  return path.split(SEPARATOR).slice(1).map(format).join('');
}
