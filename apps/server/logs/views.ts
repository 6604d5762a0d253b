// The JSON of logs and of what is asked of them. Types only, so that the pages can import it.
import type { EventView, KubernetesEvent, LogSummary, StateDiff } from '#events';
import type { ObjectRef } from '#kube';

export interface LogView extends LogSummary {
  id: string;
  name: string;
  live: boolean;
  keepSecrets: boolean;
  createdAt: string;
  updatedAt: string;
  revision: number;
  trimmedBefore: string | null;
  /** Those that the log suits, by name. */
  reconcilers: string[];
  /** The summary does not count the latest appends yet. */
  stale?: true;
}

export interface EventPage {
  items: EventView[];
  next: string | null;
  /** On the first page of one object's events, the latest about that object. */
  kubernetesEvents?: KubernetesEvent[];
}

export interface DiffPage extends Omit<StateDiff, 'next'> {
  next: string | null;
  warnings: string[];
}

/** One object's events in one bucket. */
export interface Mark {
  bucket: number;
  sequence: number;
  events: number;
  created?: true;
  deleted?: true;
  /** It was deleted, and is there again at the bucket's end. */
  recreated?: true;
  refused?: true;
}

export interface Lane {
  ref: ObjectRef;
  events: number;
  marks: Mark[];
}

export interface TimelineView {
  firstSequence: number;
  lastSequence: number;
  bucketSize: number;
  buckets: { sequence: number; time?: string; events: number }[];
  lanes: number;
  items: Lane[];
  next: string | null;
  warnings?: string[];
}
