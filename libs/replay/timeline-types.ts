import type { ObjectRef } from '#kube';
import type { Verb } from '#trial';

export interface StepField {
  path: string;
  /** Cut short. Absent if the field was removed. */
  value?: string;
  /** It is among the divergence's `changes`. */
  isAtIssue?: boolean;
}

interface ObjectChange {
  object: ObjectRef;
  action: 'create' | 'update' | 'delete';
  fields?: StepField[];
}

/** `names` are the first of `count`. */
interface Names {
  names: string[];
  count: number;
}

export type TimelineStep = {
  /** The quiet time before it. */
  waitedMs?: number;
} & (
  | { type: 'exists'; object: ObjectRef; fields?: StepField[] }
  | ({
      type: 'event';
      sequence: number;
      time?: string;
      actor?: string;
      isWhatIf?: boolean;
      /** It was applied before the reconciler was idle. */
      isEarly?: boolean;
      /** In a log: the refusal is the next step. */
      isRefused?: boolean;
    } & ObjectChange)
  /** By the reconciler; or by garbage collection or a stand-in. */
  | ({ type: 'write' | 'kubernetes' } & ObjectChange)
  | { type: 'reconcile' | 'watch'; object: ObjectRef }
  | ({ type: 'queued' } & Names)
  | ({ type: 'list'; kind: string } & Names)
  /** The cache had not seen this change yet. */
  | ({ type: 'stale-read' } & ObjectChange)
  | { type: 'refusal'; verb: Verb; object: ObjectRef; message?: string; isInjected?: boolean }
  | { type: 'status-dropped'; object: ObjectRef; status: string }
  /** It has no message if it passes on a refusal. */
  | { type: 'failure'; message?: string; isRetried: boolean }
  | { type: 'exit'; message: string }
  /** With `rewoundTo`, the caches start from just after that event. */
  | { type: 'restart'; rewoundTo?: number }
  | { type: 'filtered' | 'watches-break' | 'relist' }
  /** Steps that are not listed: those that only repeat the ones before, or those that there is no room for. */
  | { type: 'repeats' | 'omitted'; count: number }
);

/** One moment. A side without a step does nothing then. */
export interface TimelineRow {
  reference?: TimelineStep;
  trial?: TimelineStep;
  /** The two sides do not do the same. */
  differs?: boolean;
}

/** What happens in a divergence's reproduction, step by step. */
export interface TrialTimeline {
  /** What the failing trial is set beside: the same events with no perturbation, or a run on the final inputs alone. */
  reference?: 'baseline' | 'scratch';
  rows: TimelineRow[];
  /** The index of the first row in which the trial parts from the baseline. */
  parting?: number;
}
