import type { HistoryEvent } from '#events';
import type { FieldChange } from '#oracles';
import type { Perturbation } from '#runtime';
import type { CelInvariant, Divergence, Report, Reproduction, UpgradeStep } from '../report.js';
import type { Scenario } from '../scenario/scenario.js';

/** What every task of one replay needs. Plain JSON. */
export interface ReplayJob {
  /** Lets a worker keep what it has worked out from one task to the next. */
  id: string;
  modules: { name: string; version: string; digest: string; code: string }[];
  scenario: Scenario;
  invariants: CelInvariant[];
  seed: number;
  perturbations: Perturbation[];
  /** Only subjects in these namespaces are reported. */
  namespaces?: string[];
}

/** Trials `from` up to, but not including, `to`. */
export interface TrialBatch {
  from: number;
  to: number;
}

/** Where a divergence shows. */
export interface Site {
  trial: number;
  ending?: HistoryEvent[];
  drift?: true;
}

export interface Hit {
  id: string;
  severity: Divergence['severity'];
  /** The first that shows it at that severity, of those with the least `obscurity`. */
  site: Site;
  obscurity: number;
  trials: number;
}

/** What every task learns by the way. */
export interface Learned {
  /** Each kind that the module used, and whether it read it. */
  kinds: [string, boolean][];
  warnings: string[];
  doubts: [string, string][];
  /** A call that never returned. It ended the task, which has no `value`. */
  fatal?: Divergence;
}

export type Outcome<T> = Learned & { value?: T };
export type BatchResult = Outcome<Hit[]>;

/** What the calm trial shows. */
export interface Survey {
  reconciles: number;
  failedThroughout: boolean;
  landed: number;
  skipped: Record<string, number>;
  createdKinds: string[];
  namespaces: string[];
  /** Recorded writers that do the reconciler's own work. */
  likelyActors: string[];
  elapsedMs: number;
}

export interface Tasks {
  survey(): Promise<Survey>;
  /** Runs one trial twice. */
  isDeterministic(): Promise<boolean>;
  fidelity(): Promise<Report['fidelity']>;
  trials(batch: TrialBatch): Promise<Hit[]>;
  endings(most: number): Promise<HistoryEvent[][]>;
  whatIf(ending: HistoryEvent[], trials: number): Promise<Hit[]>;
  drift(): Promise<Hit[]>;
  explain(hit: Hit): Promise<Divergence | undefined>;
  shrink(
    divergence: Pick<Divergence, 'severity' | 'reproduction'>,
  ): Promise<Pick<Divergence, 'reproduction' | 'needs' | 'trace'>>;
  reproduce(reproduction: Reproduction): Promise<Divergence[]>;
  finalChanges(): Promise<FieldChange[]>;
  upgrades(): Promise<UpgradeStep[]>;
}

export type TaskName = keyof Tasks;
export type TaskValue<N extends TaskName> = Awaited<ReturnType<Tasks[N]>>;

/** Runs the tasks of a job, in worker threads or in this one. */
export interface Executor {
  readonly threads: number;
  run<N extends TaskName>(job: ReplayJob, name: N, ...args: Parameters<Tasks[N]>): Promise<Outcome<TaskValue<N>>>;
  close(): Promise<void>;
}
