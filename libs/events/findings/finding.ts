import type { ObjectRef } from '#kube';
import type { HistoryEvent } from '../history-event.js';
import type { Entry } from '../history/entry.js';
import { printable } from '../printable.js';
import type { RecordHead } from '../record.js';

/** Trouble that the log shows by itself, with no reconciler. */
export interface Finding {
  kind: 'rejected-write' | 'hot-loop' | 'stuck-deletion';
  summary: string;
  /** The first object that it touches. */
  object: ObjectRef;
  actors: string[];
  /** How many events it covers. The place and the sequence number are those of the first. */
  count: number;
  sequence: number;
  file: string;
  line: number;
  from?: string;
  to?: string;
}

/** What a detector may know of an event without loading its bodies. */
export interface Clue extends Pick<
  Entry,
  'sequence' | 'time' | 'id' | 'ref' | 'action' | 'actor' | 'refusal' | 'bodiless' | 'heldSince' | 'graceEndsAt'
> {
  record: { head: Pick<RecordHead, 'file' | 'line'> & Partial<Pick<RecordHead, 'source'>> };
}

export interface Evidence {
  entries: readonly Clue[];
  /** What came before them, where they are a window of the log. */
  earlier: readonly Clue[];
  /** The latest time at which the log still knows the cluster. */
  endTime?: string;
  load(entries: readonly Clue[]): Promise<HistoryEvent[]>;
  /** Of several runs of writes, those that count, in the order in which to try them. All of them unless given. */
  select?(runs: Clue[][]): Clue[][];
}

/** A finding with what it rests on. */
export interface Trouble extends Finding {
  entries: readonly Clue[];
  /** What sets it apart from other trouble of its kind with objects of one kind. It stays the same as the log grows. */
  signature: string[];
}

export type Detector = (evidence: Evidence) => Promise<Trouble[]>;

export function actorsOf(entries: readonly Clue[]): string[] {
  return [...new Set(entries.flatMap(({ actor }) => actor ?? []))];
}

/** Each node has a user of its own, but they all run one program. */
export function roleOf(actor = ''): string {
  return actor.replace(/^system:node:.*/, 'system:node');
}

export function findingOf(kind: Finding['kind'], summary: string, entries: readonly Clue[]): Finding {
  const { ref, sequence, time, record } = entries[0]!;
  const { file, line } = record.head;
  const span = { from: time, to: entries.at(-1)!.time };
  return {
    kind,
    summary: printable(summary),
    object: ref,
    actors: actorsOf(entries),
    count: entries.length,
    sequence,
    file,
    line,
    ...span,
  };
}
