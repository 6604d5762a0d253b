import type { KubeObject } from '#kube';
import { createCredentials, type Credentials } from '#kube-http';
import { DEFAULT_SEED, type CelInvariant, type ReconcilerModule } from '#replay';
import type { ProgramOptions } from './options.js';
import { programOf, type Program } from './program.js';

/** What every run of one program in one replay shares. */
export interface RunContext {
  program: Program;
  credentials: Credentials;
  seed: number;
  /** What the recorded controller made, whose names and addresses are reused. */
  identities: KubeObject[];
  invariants: CelInvariant[];
  signal?: AbortSignal;
  warnings: Set<string>;
  /** Why a verdict of clean would not be earned. */
  doubts: Set<string>;
  /** In any run, also one that failed. */
  kindsAskedFor: Set<string>;
  /** What it has used to elect a leader, by object id. */
  locks: Map<string, KubeObject>;
  /** The kinds that it watches on every start, once that has been seen. */
  startupWatches?: string[];
  /** Its metrics turned out to be of no use. */
  metricsFailed?: boolean;
}

export function contextOf(
  module: ReconcilerModule,
  options: ProgramOptions & { identities?: KubeObject[] },
  signal?: AbortSignal,
): RunContext {
  const { seed = DEFAULT_SEED, invariants = [], identities = [], allowNetwork } = options;
  const program = programOf(module, allowNetwork);
  return {
    program,
    credentials: createCredentials(),
    seed,
    identities,
    invariants,
    signal,
    warnings: new Set(),
    doubts: new Set(),
    kindsAskedFor: new Set(),
    locks: new Map(),
  };
}
