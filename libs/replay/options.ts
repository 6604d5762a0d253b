import type { Expectation } from '#sdk';
import type { Perturbation } from '#trial';
import type { CelInvariant, Divergence } from './report.js';
import type { BatchResult, ReplayJob, TrialBatch } from './workers/tasks.js';

/** Where a reconciler runs. */
export interface Placement {
  /** `real` also tries each divergence on an etcd and kube-apiserver that Relist starts. */
  cluster?: 'simulated' | 'real';
  /** Runs a program without the sandbox. Never take it from a request. */
  allowNetwork?: boolean;
}

/** Plain JSON, as a request or a schedule stores it. */
export interface ReplayOptions extends Placement {
  trials?: number;
  seed?: number;
  /** All of them unless given. */
  perturb?: Perturbation[];
  actor?: string[];
  from?: string;
  to?: string;
  namespace?: string[];
  invariants?: CelInvariant[];
  expect?: Expectation[];
  /** As the module says, unless given. */
  standIns?: boolean;
  whatIf?: boolean;
  drift?: boolean;
  /** The share of the recorded controller's objects that must end alike, or the verdict is `inconclusive`. */
  minFidelity?: number;
}

export interface Progress {
  phase: 'loading' | 'exploring' | 'shrinking';
  done: number;
  total: number;
  elapsedMs?: number;
  /** Those found so far. */
  divergences?: Divergence[];
}

export interface RunControl {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  threads?: number;
  /** Runs batches of trials elsewhere, through `runBatch`. Gives a promise for each, in the same order. */
  distribute?: (job: ReplayJob, batches: TrialBatch[]) => Promise<BatchResult>[];
}
