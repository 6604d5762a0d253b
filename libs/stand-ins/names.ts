// Names and addresses follow from what they belong to, never from a random draw or from the order of events. So two
// runs that end with the same workloads end with the same Pods, and a reconciler that copies them writes the same.
import { createHash } from 'node:crypto';
import { isMap } from '#kube';

/** The letters of a generated name: no vowels, and nothing that looks like one. */
const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';
const MAX_PREFIX_LENGTH = 58;

function withSortedKeys(_key: string, value: unknown): unknown {
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function digestOf(source: unknown): Buffer {
  return createHash('sha256').update(JSON.stringify(source, withSortedKeys)).digest();
}

function letters(source: unknown, length: number): string {
  return Array.from(digestOf(source).subarray(0, length), (byte) => NAME_LETTERS[byte % NAME_LETTERS.length]).join('');
}

/** Of the shape that Kubernetes gives a Pod template's hash, but not of its value. */
export function templateHash(template: unknown): string {
  return letters(template, 10);
}

/** What the server might have made of `generateName: prefix`. */
export function generatedName(prefix: string, source: unknown): string {
  return prefix.slice(0, MAX_PREFIX_LENGTH) + letters([prefix, source], 5);
}

export function numberBelow(bound: number, source: unknown): number {
  return digestOf(source).readUInt32BE() % bound;
}

/** An address in `first.second.0.0`, where `second` is one of `count` from `from` up. It ends in neither 0 nor 255. */
function address(first: number, from: number, count: number, source: unknown): string {
  const digest = digestOf(source);
  return [first, from + (digest.readUInt8(0) % count), digest.readUInt8(1), 1 + (digest.readUInt8(2) % 254)].join('.');
}

/** In 10.128.0.0/9, clear of the Services' range. */
export function podAddress(source: unknown): string {
  return address(10, 128, 128, source);
}

/** In 198.18.0.0/15, which is set aside for tests. */
export function loadBalancerAddress(source: unknown): string {
  return address(198, 18, 2, source);
}

export function uuidOf(source: unknown): string {
  const digits = digestOf(source).toString('hex', 0, 16);
  return digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
