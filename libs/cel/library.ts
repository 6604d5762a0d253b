import type { Opaque } from './values.js';

// The evaluator checks each argument against the signature.
type Handler = (...args: never[]) => unknown;

/** One of Kubernetes' CEL libraries. */
export interface Library {
  types?: Record<string, abstract new (...args: never[]) => Opaque>;
  /** By signature: `string.find(string): string`. A name in a namespace, as in `sets.contains`, is `internal`. */
  functions: Record<string, Handler>;
}

/** `name(text)`, which fails for bad text, and `isName(text)`, which tells. */
export function parsers(name: string, type: string, parse: (text: string) => Opaque | undefined): Library['functions'] {
  return {
    [`is${type}(string): bool`]: (text: string) => parse(text) !== undefined,
    [`${name}(string): ${type}`]: (text: string) => parse(text) ?? refuse(text, type),
  };
}

export function refuse(text: string, type: string): never {
  throw new Error(`${JSON.stringify(text)} is not a valid ${type}`);
}

export function comparisons<T>(type: string, compare: (a: T, b: T) => number): Library['functions'] {
  return {
    [`${type}.compareTo(${type}): int`]: (a: T, b: T) => BigInt(compare(a, b)),
    [`${type}.isLessThan(${type}): bool`]: (a: T, b: T) => compare(a, b) < 0,
    [`${type}.isGreaterThan(${type}): bool`]: (a: T, b: T) => compare(a, b) > 0,
  };
}
