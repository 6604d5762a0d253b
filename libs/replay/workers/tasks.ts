import type { HistoryEvent } from '#events';
import type { KubeObject, ObjectRef } from '#kube';
import type { DivergenceKind, FieldChange } from '#oracles';
import type { Expectation } from '#sdk';
import type { Ability, Acceptance, Ending, Perturbation } from '#trial';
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
  expect?: Expectation[];
  standIns?: boolean;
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
  /** As in `Scene`. */
  places?: number[];
}

/** A part of the history that trials are spent on. */
export interface Scene {
  /** Of its events in the scenario's. Absent for the whole history. */
  places: number[] | undefined;
  /** With its baseline. */
  trials: number;
}

/** Where a divergence shows. */
export interface Site {
  trial: number;
  places?: number[];
  /** Of the events that the trial reached beyond its slice. */
  added?: number[];
  ending?: HistoryEvent[];
  drift?: true;
  /** The history ends before an edit that hides what it shows. */
  isPassing?: true;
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
  accepted?: [string, Acceptance][];
  matched?: number[];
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
export interface Survey extends Omit<Coverage, 'faults' | 'slices'> {
  abilities: Ability[];
  oraclesLeftOut: { name: string; needs: Ability[] }[];
  /** The module's entries, and then the options'. */
  expectations: string[];
  defaultTrials: number;
  hasStandIns: boolean;
  /** The first of the timers that were set for longer than the replay goes on. */
  laterTimer: { key: ObjectRef; at: string } | undefined;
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

export interface Scenes {
  /** Together they have the replay's perturbed trials. */
  main: Scene[];
  /** Histories that end before a deletion. They have trials beside those, and their baselines are judged. */
  cuts: Scene[];
  cutsLeftOut: number;
  /** Histories that end before a user changes a field once more. Their baselines are compared with scratch. */
  passing: number[][];
  passingLeftOut: number;
  slices: Coverage['slices'];
}

export interface RealTrial {
  /** What showed. */
  found: Pick<Divergence, 'id' | 'summary'>[];
  reconciles: number;
}

export interface Tasks {
  survey(): Promise<Survey>;
  scenes(trials: number): Promise<Scenes>;
  /** Runs one trial twice. */
  isDeterministic(places: Scene['places']): Promise<boolean>;
  fidelity(): Promise<Fidelity | undefined>;
  faultsTried(scenes: Scene[]): Promise<Coverage['faults']>;
  trials(batch: TrialBatch): Promise<Hit[]>;
  /** Like `trials`, with the baseline. */
  cut(scene: Scene): Promise<Hit[]>;
  passingState(places: number[]): Promise<Hit[]>;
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
