// What the REST API returns, as far as the pages use it.
import type { HistoryEvent } from '#events';
import type { FieldDiff, ObjectRef } from '#kube';

export type {
  ComparisonView,
  DivergenceDetail,
  DivergenceView,
  ReplayView,
  RunOptions,
  ScheduleView,
} from '../../server/views.js';

export interface LogView {
  id: string;
  name: string;
  live: boolean;
  createdAt: string;
  format: string;
  events: number;
  objects: number;
  from?: string;
  to?: string;
  trimmedBefore: string | null;
  skipped: Record<string, number>;
  kinds: Record<string, number>;
  actors: Record<string, number>;
  findings: { kind: string; summary: string; object: ObjectRef; sequence: number }[];
  warnings: string[];
}

export interface EventView extends HistoryEvent {
  changes: FieldDiff[];
}

export interface Mark {
  bucket: number;
  sequence: number;
  events: number;
  created?: boolean;
  deleted?: boolean;
  refused?: boolean;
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
}

export interface ReconcilerView {
  name: string;
  versions: string[];
  builtIn: boolean;
  description?: string;
  kinds: { apiVersion: string; kind: string }[];
  error?: string;
}
