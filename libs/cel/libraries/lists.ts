import { Duration, UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import type { Library } from '../library.js';
import { internal } from '../names.js';
import { compare, equal, includes, nanosOf } from '../values.js';

const MAX_RANGE = 1_000_000;
const BILLION = 1_000_000_000n;

function add(a: unknown, b: unknown): unknown {
  if (typeof a === 'number' && typeof b === 'number') return a + b;
  if (a instanceof UnsignedInt && b instanceof UnsignedInt) return new UnsignedInt(a.value + b.value);
  if (a instanceof Duration && b instanceof Duration) {
    const nanos = nanosOf(a) + nanosOf(b);
    return new Duration(nanos / BILLION, Number(nanos % BILLION));
  }
  if (typeof a !== 'bigint' || typeof b !== 'bigint') throw new Error('sum() takes numbers of one type, or durations');
  if (BigInt.asIntN(64, a + b) !== a + b) throw new Error('integer overflow');
  return a + b;
}

function sum(list: unknown[]): unknown {
  if (list.length === 0) return 0n;
  // One item alone is checked like several.
  if (list.length === 1 && typeof list[0] !== 'bigint') add(list[0], list[0]);
  return list.reduce(add);
}

function extreme(list: unknown[], name: 'min' | 'max'): unknown {
  if (list.length === 0) throw new Error(`${name} called on empty list`);
  return list.toSorted(compare).at(name === 'min' ? 0 : -1);
}

function slice(list: unknown[], start: bigint, end: bigint): unknown[] {
  if (start < 0 || start > end || end > list.length) {
    throw new Error(`cannot slice(${start}, ${end}) a list of length ${list.length}`);
  }
  return list.slice(Number(start), Number(end));
}

function flatten(list: unknown[], depth = 1n): unknown[] {
  if (depth < 0) throw new Error('level must be non-negative');
  return list.flat(Number(depth));
}

function range(length: bigint): bigint[] {
  if (length > MAX_RANGE) throw new Error(`lists.range() gives at most ${MAX_RANGE} items`);
  return Array.from({ length: Number(length) }, (_, index) => BigInt(index));
}

const containsAll = (list: unknown[], items: unknown[]): boolean => items.every((item) => includes(list, item));

export const lists: Library = {
  functions: {
    'list.isSorted(): bool': (list: unknown[]) => list.slice(1).every((item, index) => compare(list[index], item) <= 0),
    'list.sum(): dyn': sum,
    'list.min(): dyn': (list: unknown[]) => extreme(list, 'min'),
    'list.max(): dyn': (list: unknown[]) => extreme(list, 'max'),
    'list.slice(int, int): list': slice,
    'list.flatten(): list': flatten,
    'list.flatten(int): list': flatten,
    'list.distinct(): list': (list: unknown[]) =>
      list.filter((item, index) => !list.slice(0, index).some((earlier) => equal(earlier, item))),
    'list.reverse(): list': (list: unknown[]) => list.toReversed(),
    'list.sort(): list': (list: unknown[]) => list.toSorted(compare),
    [`${internal('sortByKeys')}(list): list`]: (pairs: [unknown, unknown][]) =>
      pairs.toSorted(([, a], [, b]) => compare(a, b)).map(([item]) => item),
    [`${internal('lists.range')}(int): list<int>`]: range,

    [`${internal('sets.contains')}(list, list): bool`]: containsAll,
    [`${internal('sets.equivalent')}(list, list): bool`]: (a: unknown[], b: unknown[]) =>
      containsAll(a, b) && containsAll(b, a),
    [`${internal('sets.intersects')}(list, list): bool`]: (a: unknown[], b: unknown[]) =>
      a.some((item) => includes(b, item)),
  },
};
