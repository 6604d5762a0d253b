import type { Perturbation } from '#runtime';
import type { CelInvariant } from './report.js';
import type { BatchResult, ReplayJob, TrialBatch } from './workers/tasks.js';

/** Plain JSON, as a request or a schedule stores it. */
export interface ReplayOptions {
  trials?: number;
  seed?: number;
  /** All of them unless given. */
  perturb?: Perturbation[];
  actor?: string[];
  from?: string;
  to?: string;
  namespace?: string[];
  invariants?: CelInvariant[];
  whatIf?: boolean;
  drift?: boolean;
}

export interface Progress {
  phase: 'loading' | 'exploring' | 'shrinking';
  done: number;
  total: number;
}

export interface RunControl {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  threads?: number;
  /** Runs batches of trials elsewhere, through `runBatch`. Gives a promise for each, in the same order. */
  distribute?: (job: ReplayJob, batches: TrialBatch[]) => Promise<BatchResult>[];
}
