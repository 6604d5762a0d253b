import type { ObjectRef } from '#kube';
import type { HistoryEvent } from '../history-event.js';
import type { Entry } from '../history/entry.js';
import { printable } from '../printable.js';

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

export interface Evidence {
  entries: readonly Entry[];
  /** What came before them, where they are a window of the log. */
  earlier: readonly Entry[];
  /** The latest time at which the log still knows the cluster. */
  endTime?: string;
  load(entries: readonly Entry[]): Promise<HistoryEvent[]>;
}

export type Detector = (evidence: Evidence) => Promise<Finding[]>;

export function actorsOf(entries: readonly Entry[]): string[] {
  return [...new Set(entries.flatMap(({ actor }) => actor ?? []))];
}

export function findingOf(kind: Finding['kind'], summary: string, entries: readonly Entry[]): Finding {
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
