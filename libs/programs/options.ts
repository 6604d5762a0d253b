import type { ReplayOptions } from '#replay';

/** A trial takes seconds: the calm one, and one for each perturbation. */
export const DEFAULT_TRIALS = 6;

export interface ProgramOptions extends ReplayOptions {
  /** Runs the program without the sandbox. Never take it from a request. */
  allowNetwork?: boolean;
}
