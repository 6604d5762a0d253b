import { Optional } from '@marcbachmann/cel-js';
import type { Duration, UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import type { Library } from '../library.js';
import { internal } from '../names.js';
import { entriesOf, equal, numberOf } from '../values.js';

const TIMESTAMP = 'google.protobuf.Timestamp';
const DURATION = 'google.protobuf.Duration';

export function timestampText(time: Date): string {
  return time.toISOString().replace(/\.?0*Z$/, 'Z');
}

function mapOfPairs(pairs: [unknown, unknown][]): object {
  // A Map would tell two equal uints apart.
  if (pairs.some(([key]) => typeof key === 'object')) return Object.fromEntries(pairs);
  const map = new Map(pairs);
  if (map.size < pairs.length) throw new Error('a key is given twice in one map');
  return map;
}

function entriesOfMap(map: unknown): [unknown, unknown][] {
  const entries = entriesOf(map);
  if (!entries) throw new Error('expected a list or a map');
  return entries;
}

function isZero(value: unknown): boolean {
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length === 0;
  return !value || numberOf(value) == 0 || entriesOf(value)?.length === 0;
}

const unwrap = (list: Optional[]): unknown[] => list.filter((item) => item.hasValue()).map((item) => item.value());

/** Conversions and optionals that the evaluator lacks, and what macros are translated into. */
export const core: Library = {
  functions: {
    [`string(${TIMESTAMP}): string`]: timestampText,
    [`string(${DURATION}): string`]: (duration: Duration) => duration.toString(),
    [`int(${TIMESTAMP}): int`]: (time: Date) => BigInt(Math.floor(time.getTime() / 1000)),
    [`timestamp(${TIMESTAMP}): ${TIMESTAMP}`]: (time: Date) => time,
    [`duration(${DURATION}): ${DURATION}`]: (duration: Duration) => duration,
    'int(uint): int': (number: UnsignedInt) => number.value,

    [`${internal('optional.ofNonZeroValue')}(dyn): optional<dyn>`]: (value: unknown) =>
      isZero(value) ? Optional.none() : Optional.of(value),
    [`${internal('optional.unwrap')}(list): list`]: unwrap,
    'list.unwrapOpt(): list': unwrap,
    'list.first(): optional<dyn>': (list: unknown[]) => Optional.of(list[0]),
    'list.last(): optional<dyn>': (list: unknown[]) => Optional.of(list.at(-1)),

    [`${internal('equal')}(dyn, dyn): bool`]: equal,
    [`${internal('entries')}(dyn): list`]: (range: unknown) =>
      Array.isArray(range) ? range.map((item, index) => [BigInt(index), item]) : entriesOfMap(range),
    [`${internal('mapOfPairs')}(list): map`]: mapOfPairs,
    [`${internal('mergeMaps')}(list): map`]: (maps: unknown[]) => mapOfPairs(maps.flatMap(entriesOfMap)),
    [`${internal('mapOfOptionals')}(list): map`]: (pairs: [unknown, Optional][]) =>
      mapOfPairs(pairs.filter(([, value]) => value.hasValue()).map(([key, value]) => [key, value.value()])),
  },
};
