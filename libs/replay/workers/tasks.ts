import type { HistoryEvent } from '#events';
import type { KubeObject, ObjectRef } from '#kube';
import type { DivergenceKind, FieldChange } from '#oracles';
import type { Ability, Ending, Perturbation } from '#trial';
import type { Explained } from '../divergence.js';
import type { Chosen } from '../lab/setting.js';
import type { CelInvariant, Coverage, Divergence, Fidelity, Reproduction, UpgradeStep } from '../report.js';
import type { Scenario } from '../scenario.js';

/** What every task of one replay needs. Plain JSON. */
export interface ReplayJob {
  /** Lets a worker keep what it has worked out from one task to the next. */
  id: string;
  modules: { name: string; version: string; digest: string; code: string; path?: string; program?: object }[];
  scenario: Scenario;
  definitions?: KubeObject[];
  invariants: CelInvariant[];
  seed: number;
  perturbations: Perturbation[];
  /** Only subjects in these namespaces are reported. */
  namespaces?: string[];
  allowNetwork?: boolean;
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
  /** The mark of one part. Absent for the divergence as a whole. */
  part?: string;
  severity: Divergence['severity'];
  /** The first that shows it at that severity, of those with the least `obscurity`. */
  site: Site;
  obscurity: number;
  trials: number;
}

/** What every task learns by the way: its `Notes`, as JSON. */
export interface Learned {
  kinds: [string, boolean][];
  warnings: string[];
  doubts: [string, string][];
  notChecked: [string, string][];
  /** A note for each id that was seen and did not come back. */
  flaky: [string, string][];
  /** A call that never returned. It ended the task, which has no `value`. */
  fatal?: Divergence;
  /** Bad input that ended the task. More of the log may mend it. */
  refusal?: string;
}

export type Outcome<T> = Learned & { value?: T };
export type BatchResult = Outcome<Hit[]>;

/** What the driver can do, and what the baseline shows. */
export interface Survey extends Omit<Coverage, 'faults'> {
  abilities: Ability[];
  oraclesLeftOut: { kind: DivergenceKind; needs: Ability[] }[];
  defaultTrials: number;
  parallel: number;
  digest: string | undefined;
  /** Whether it tried to write anything. */
  requests: boolean;
  ending: Ending;
  failedThroughout: boolean;
  applied: number;
  skipped: Record<string, number>;
  /** The kinds of which it made objects, or was installed with some. */
  suppliedKinds: string[];
  namespaces: string[];
  /** Recorded writers that do the reconciler's own work. */
  rivals: string[];
  madeWhatWasRecorded: boolean;
  forbidden: { ref: ObjectRef; message: string }[];
  output: string | undefined;
  elapsedMs: number;
}

export interface RealTrial {
  /** What showed. */
  found: Pick<Divergence, 'id' | 'summary'>[];
  reconciles: number;
}

export interface Tasks {
  survey(): Promise<Survey>;
  /** Runs one trial twice. */
  isDeterministic(): Promise<boolean>;
  fidelity(): Promise<Fidelity | undefined>;
  faultsTried(trials: number): Promise<Coverage['faults']>;
  trials(batch: TrialBatch): Promise<Hit[]>;
  endings(most: number): Promise<HistoryEvent[][]>;
  whatIf(endings: HistoryEvent[][], trials: number): Promise<Hit[]>;
  drift(): Promise<Hit[]>;
  explain(hit: Hit): Promise<Explained | undefined>;
  shrink(explained: Explained): Promise<Pick<Divergence, 'reproduction' | 'needs' | 'minimal' | 'trace'>>;
  reproduce(reproduction: Reproduction): Promise<Divergence[]>;
  /** Needs a bridge to a real server. Only the oracles of these kinds are asked. */
  onRealCluster(reproduction: Chosen, kinds: DivergenceKind[]): Promise<RealTrial>;
  finalChanges(): Promise<FieldChange[]>;
  /** From the module at `index` to the next, or back again. */
  rehearse(index: number, isRollback: boolean): Promise<UpgradeStep>;
}

export type TaskName = keyof Tasks;
export type TaskValue<N extends TaskName> = Awaited<ReturnType<Tasks[N]>>;

/** Runs the tasks of a job, in worker threads or in this one. */
export interface Executor {
  readonly threads: number;
  run<N extends TaskName>(job: ReplayJob, name: N, ...args: Parameters<Tasks[N]>): Promise<Outcome<TaskValue<N>>>;
  close(): Promise<void>;
}
