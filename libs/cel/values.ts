import { evaluate, Optional } from '@marcbachmann/cel-js';
import { Duration, UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { getField, isMap, type JsonMap } from '#kube';

/** A value of one of Kubernetes' own types. Two of a type are equal if their identities are. */
export abstract class Opaque {
  abstract get identity(): string;
}

const ESCAPES: Record<string, string> = { __: '__underscores__', '.': '__dot__', '-': '__dash__', '/': '__slash__' };
const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

/** Lists of type `set` or `map`, which are equal in any order. */
const unordered = new WeakSet<unknown[]>();

/** JSON as CEL sees it without a schema: a whole number is an int, which the evaluator takes only as a bigint. */
export function toCel(value: unknown): unknown {
  if (Number.isInteger(value)) return BigInt(value as number);
  if (Array.isArray(value)) return value.map(toCel);
  return isMap(value) ? new Map(Object.entries(value).map(([key, field]) => [key, toCel(field)])) : value;
}

/** JSON as a CRD's rule sees it. */
export function toTypedCel(value: unknown, schema: unknown): unknown {
  if (!isMap(schema)) return toCel(value);
  if (typeof value === 'number' && schema.type === 'number') return value;
  if (typeof value === 'string') return formatted(value, schema.format);
  if (isMap(value)) return new Map(Object.entries(value).flatMap(([key, field]) => typedFields(key, field, schema)));
  if (!Array.isArray(value)) return toCel(value);
  const items = value.map((item) => toTypedCel(item, schema.items));
  if (['set', 'map'].includes(schema['x-kubernetes-list-type'] as string)) unordered.add(items);
  return items;
}

function typedFields(key: string, value: unknown, { properties, additionalProperties }: JsonMap): [string, unknown][] {
  if (value === undefined) return [];
  const property = isMap(properties) ? getField(properties, key) : undefined;
  if (!property) return [[key, toTypedCel(value, additionalProperties)]];
  if (value === null) return [];
  const names = RESERVED.test(key) ? [key, `__${key}__`] : [key.replace(/__|[./-]/g, (part) => ESCAPES[part]!)];
  const typed = toTypedCel(value, property);
  return names.map((name) => [name, typed]);
}

function formatted(text: string, format: unknown): unknown {
  if (format === 'date-time' || format === 'date') return new Date(text);
  if (format === 'byte') return Buffer.from(text, 'base64');
  if (format !== 'duration') return text;
  try {
    return evaluate('duration(text)', { text });
  } catch {
    return text;
  }
}

/** The evaluator's map literals are plain objects. */
export function entriesOf(value: unknown): [unknown, unknown][] | undefined {
  if (value instanceof Map) return [...value];
  return value?.constructor === Object ? Object.entries(value) : undefined;
}

export function numberOf(value: unknown): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  return value instanceof UnsignedInt ? value.value : undefined;
}

export function nanosOf({ seconds, nanos }: Duration): bigint {
  return seconds * 1_000_000_000n + BigInt(nanos);
}

export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (numberOf(a) !== undefined) return numberOf(a) == numberOf(b);
  if (Array.isArray(a)) return Array.isArray(b) && equalLists(a, b);
  if (a instanceof Optional) {
    return b instanceof Optional && a.hasValue() === b.hasValue() && (!a.hasValue() || equal(a.value(), b.value()));
  }
  if (a instanceof Opaque) return b instanceof Opaque && a.constructor === b.constructor && a.identity === b.identity;
  if (a instanceof Date) return b instanceof Date && a.getTime() === b.getTime();
  if (a instanceof Duration) return b instanceof Duration && nanosOf(a) === nanosOf(b);
  if (a instanceof Uint8Array) return b instanceof Uint8Array && Buffer.compare(a, b) === 0;
  const entries = entriesOf(a);
  const others = entries && entriesOf(b);
  if (!others || entries.length !== others.length) return false;
  const map = new Map(others);
  return entries.every(([key, value]) => map.has(key) && equal(value, map.get(key)));
}

function equalLists(a: unknown[], b: unknown[]): boolean {
  if (a.length !== b.length) return false;
  if (a.every((item, index) => equal(item, b[index]))) return true;
  return unordered.has(a) && b.every((item) => includes(a, item)) && a.every((item) => includes(b, item));
}

export function includes(list: unknown[], value: unknown): boolean {
  return list.some((item) => equal(item, value));
}

export function signOf(a: number | bigint | string, b: number | bigint | string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Negative, zero or positive. Throws for values that have no order between them. */
export function compare(a: unknown, b: unknown): number {
  const [x, y] = [numberOf(a), numberOf(b)];
  if (x !== undefined && y !== undefined) return signOf(x, y);
  if (typeof a === 'string' && typeof b === 'string') return Buffer.compare(Buffer.from(a), Buffer.from(b));
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  if (a instanceof Date && b instanceof Date) return signOf(a.getTime(), b.getTime());
  if (a instanceof Duration && b instanceof Duration) return signOf(nanosOf(a), nanosOf(b));
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  throw new Error('the items cannot be compared with each other');
}
