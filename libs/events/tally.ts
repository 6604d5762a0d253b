import { cover, type TimeRange } from './coverage.js';
import { addCluster, type SourceCluster } from './provenance.js';
import type { Source } from './record.js';

/** Why a record did not become an event. */
export const SKIP_REASONS = {
  read: 'reads, which change nothing',
  'other-stage': 'audit stages other than ResponseComplete',
  'dry-run': 'dry runs',
  'not-stored': 'requests that store nothing, such as access reviews and exec',
  'event-or-lease': 'Leases, and Kubernetes Events, which are shown beside their objects',
  'no-change': 'writes that changed nothing',
  duplicate: 'records that the log holds twice',
  'already-known': 'objects in reads and snapshots that the log also shows otherwise',
  'covered-by-watch': 'writes without a body that a watch stream also shows',
  'other-cluster': 'records of other clusters than the chosen one',
  bookmark: 'watch bookmarks',
  'watch-error': 'watch errors',
  'pod-log': 'lines of pod logs',
  damaged: 'damaged records',
  unrecognised: 'records of no known format',
} as const;

export type SkipReason = keyof typeof SKIP_REASONS;
export type Skipped = Partial<Record<SkipReason, number>>;

/** What reading has met so far. Plain JSON, so that a live log can carry it from one batch to the next. */
export interface Tally {
  records: number;
  skipped: Skipped;
  sources: Source[];
  /** The times of the first and last record, skipped ones included. */
  from?: string;
  to?: string;
  covered: TimeRange[];
  /** The latest time written inside a snapshot or an untimed stream, which was taken no earlier. */
  observedAt?: string;
  /** Those that the kept records say they come from. */
  clusters?: SourceCluster[];
  /** The last sign of life of each watch stream. Read it with `watchedUntil`. */
  watched?: Record<string, string>;
  warnings: string[];
  omittedWarnings: number;
}

/** A watch stream is known by its kind where heartbeats name that, and otherwise by its file. */
export type Stream = { kind: string } | { file: string };

const MAX_WARNINGS = 50;
const MAX_STREAMS = 1000;

export function emptyTally(): Tally {
  return { records: 0, skipped: {}, sources: [], covered: [], warnings: [], omittedWarnings: 0 };
}

export function countSkipped(skipped: Skipped, reason: SkipReason, count = 1): void {
  if (count > 0) skipped[reason] = (skipped[reason] ?? 0) + count;
}

/** Accounts for records that a store already held. */
export function countDuplicates(tally: Tally, count: number): void {
  countSkipped(tally.skipped, 'duplicate', count);
}

export function addWarning(tally: Tally, warning: string): void {
  if (tally.warnings.length < MAX_WARNINGS) tally.warnings.push(warning);
  else tally.omittedWarnings++;
}

export function addTime(tally: Tally, time: string | undefined): void {
  if (time === undefined) return;
  if (tally.from === undefined || time < tally.from) tally.from = time;
  if (tally.to === undefined || time > tally.to) tally.to = time;
  cover(tally.covered, time, time);
}

export function addObservation(tally: Tally, time: string | undefined): void {
  if (time !== undefined && time > (tally.observedAt ?? '')) tally.observedAt = time;
}

const keyOf = (stream: Stream): string => ('kind' in stream ? `kind ${stream.kind}` : `file ${stream.file}`);

export function watchedUntil(tally: Tally, stream: Stream): string | undefined {
  return tally.watched?.[keyOf(stream)];
}

export function addSignOfLife(tally: Tally, stream: Stream, time: string | undefined): void {
  if (time !== undefined) extendStream(tally, keyOf(stream), time);
}

function extendStream(tally: Tally, key: string, time: string): void {
  const watched = (tally.watched ??= {});
  const known = watched[key];
  if (known === undefined ? Object.keys(watched).length < MAX_STREAMS : time > known) watched[key] = time;
}

export function mergeTallies(first: Tally, second: Tally): Tally {
  const merged = structuredClone(first);
  addTally(merged, second);
  return merged;
}

export function addTally(into: Tally, part: Tally): void {
  into.records += part.records;
  for (const [reason, count] of Object.entries(part.skipped)) countSkipped(into.skipped, reason as SkipReason, count);
  into.sources = [...new Set([...into.sources, ...part.sources])].sort();
  addTime(into, part.from);
  addTime(into, part.to);
  for (const { from, to } of part.covered) cover(into.covered, from, to);
  addObservation(into, part.observedAt);
  for (const [key, time] of Object.entries(part.watched ?? {})) extendStream(into, key, time);
  for (const cluster of part.clusters ?? []) addCluster((into.clusters ??= []), cluster);
  for (const warning of part.warnings) addWarning(into, warning);
  into.omittedWarnings += part.omittedWarnings;
}
