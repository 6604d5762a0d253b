import { isMap, type JsonMap, type ObjectType } from '#kube';
import type { Draft, Source } from '../record.js';
import { parseJson } from '../syntax/syntax.js';
import type { SkipReason } from '../tally.js';

/** What a format's reader reports. Each record ends in exactly one call of `keep`, `skip`, `damaged` or `kubernetesEvent`. */
export interface RecordSink {
  readonly file: string;
  /** Where the record begins. */
  line(): number;
  /** Throws if the value is past the nesting limit, and so is not safe to recurse into. */
  checkDepth(value: unknown): void;
  keep(draft: Draft): void;
  skip(reason: SkipReason): void;
  damaged(problem: string): void;
  /** Skips a Kubernetes Event as a record, and keeps what it says. */
  kubernetesEvent(body: unknown): void;
  warn(warning: string): void;
  /** The file is of this format, even if none of its records is kept. */
  recognise(source: Source, time?: string): void;
  /** The recorder was still watching these kinds then. Without any, all that its file holds. */
  heartbeat(time: string | undefined, kinds: string[]): void;
  /** Whether this is the earliest that the upload has shown of an object, so that a read of it is worth keeping. */
  isEarliest(identity: string, time: string | undefined): boolean;
  /** What follows in this item lies inside a wrapper, which may name the cluster. */
  enter(wrapper: unknown): void;
  /** Reads an item of a list, which may leave its type to the list. */
  item(value: unknown, type?: Partial<ObjectType>): void;
}

/** Says whether the value was of its format. */
export type Format = (value: JsonMap, sink: RecordSink) => boolean;

export function textOf(value: unknown): string | undefined {
  if (typeof value === 'number') return String(value);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

const EMPTY: JsonMap = Object.freeze({});

export function mapOf(value: unknown): JsonMap {
  return isMap(value) ? value : EMPTY;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Tables and shippers keep a nested value as JSON in a string. Other text stands for a value that was left out. */
export function unquoted(value: unknown): unknown {
  return typeof value === 'string' ? parseJson(value) : value;
}
