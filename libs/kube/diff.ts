import { childPath, childSchema, itemsByKey } from './field-path.js';
import type { FieldSchema } from './field-schema.js';
import { equal, getField, isMap } from './json.js';

export interface FieldDiff {
  path: string;
  before: unknown;
  after: unknown;
  /** The same items in another order, in a list whose order counts. */
  reordered?: true;
}

/** The fields that differ. Keyed lists and sets are matched by key, whatever their order. */
export function diff(before: unknown, after: unknown, schema?: FieldSchema): FieldDiff[] {
  const found: FieldDiff[] = [];
  diffValues(before, after, schema, '', found);
  return found;
}

function diffValues(
  before: unknown,
  after: unknown,
  schema: FieldSchema | undefined,
  path: string,
  found: FieldDiff[],
): void {
  if (equal(before, after)) return;
  if (isMap(before) && isMap(after)) {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
      diffValues(getField(before, key), getField(after, key), childSchema(schema, key), childPath(path, key), found);
    }
  } else if (Array.isArray(before) && Array.isArray(after)) diffLists(before, after, schema, path, found);
  else found.push({ path, before, after });
}

function diffLists(
  before: unknown[],
  after: unknown[],
  schema: FieldSchema | undefined,
  path: string,
  found: FieldDiff[],
): void {
  const keyed = schema?.listType === 'map' && schema.listKeys !== undefined;
  // Matching by name keeps one inserted item from showing as a change to all that follow it.
  const keys = keyed ? schema.listKeys! : ['name'];
  const [old, current] = [itemsByKey(before, keys, schema?.items), itemsByKey(after, keys, schema?.items)];
  if (old && current) {
    for (const key of new Set([...old.keys(), ...current.keys()])) {
      diffValues(old.get(key), current.get(key), schema?.items, `${path}[${key}]`, found);
    }
    const shared = (own: typeof old, other: typeof old): string[] => [...own.keys()].filter((key) => other.has(key));
    if (!keyed && !equal(shared(old, current), shared(current, old))) {
      found.push({ path, before: [...old.keys()], after: [...current.keys()], reordered: true });
    }
  } else if (isPermutation(before, after)) {
    if (schema?.listType !== 'set') found.push({ path, before, after, reordered: true });
  } else if (before.length === after.length && before.every(isMap)) {
    before.forEach((item, index) => diffValues(item, after[index], schema?.items, `${path}[${index}]`, found));
  } else found.push({ path, before, after });
}

function isPermutation(a: unknown[], b: unknown[]): boolean {
  if (a.length !== b.length) return false;
  const left = [...b];
  return a.every((item) => {
    const index = left.findIndex((other) => equal(item, other));
    return index >= 0 && left.splice(index, 1).length > 0;
  });
}
