import type { HistoryEvent } from '#events';
import type { KubeObject, ObjectRef, ObjectType } from '#kube';
import type { Delivery, DivergenceKind, FieldChange, Trigger } from '#oracles';
import type { Expectation } from '#sdk';
import type { Choice, Perturbation, SourceLocation } from '#trial';
import type { TrialTimeline } from './timeline-types.js';

export type { Delivery, DivergenceKind, FieldChange, Trigger };

export interface Occurrence {
  subject: ObjectRef;
  trigger?: Trigger;
  staleFrom: string;
  staleUntil: string | null;
}

/** A rule from an invariants file. */
export interface CelInvariant {
  name: string;
  for: ObjectType;
  expression: string;
  message?: string;
  always?: boolean;
}

/** Everything needed to show one divergence again, without the log. */
export interface Reproduction {
  format: 'relist-reproduction';
  formatVersion: 1;
  id: string;
  /** `module` is the path of a module that is not built in, relative to the reproduction's file. */
  reconciler: { name: string; version: string; module?: string };
  seed: number;
  events: HistoryEvent[];
  choices: Choice[];
  /** Objects that the recorded controller made, cut down to the names, UIDs and addresses that are reused. */
  identities: KubeObject[];
  /** CRDs that are there from the start, unless the reconciler is installed with its own. */
  definitions?: KubeObject[];
  invariants: CelInvariant[];
  /** Those of the replay's options. The module's own stay in the module. */
  expect?: Expectation[];
  standIns?: boolean;
  /** The events are a recorded state, to be reconciled once. */
  drift?: true;
  /** It is of a check, so no reconciler runs: the events show it by themselves, in a log that ends at `endTime`. */
  check?: { endTime?: string; graceSeconds?: number };
}

/** One of the separate faults under one id. */
export interface Part {
  /** Stays the same from replay to replay. */
  key: string;
  /** Of the first object and field that it leaves wrong. */
  kind: string;
  path: string;
  summary: string;
  subjects: ObjectRef[];
  trigger?: Trigger;
}

export interface Divergence {
  id: string;
  /** What earlier versions of Relist called it. */
  formerIds?: string[];
  kind: DivergenceKind;
  cause: string;
  severity: 'error' | 'warning';
  summary: string;
  subjects: ObjectRef[];
  trigger?: Trigger;
  /** The first is the one that `summary`, `trigger` and `reproduction` are of. Version 0.1.0 stored none. */
  parts?: Part[];
  occurrences: Occurrence[];
  blockers: ObjectRef[];
  orderings?: { tried: number; affected: number };
  delivery?: Delivery;
  needs: Perturbation[];
  trialsAffected: number;
  whatIf: boolean;
  changes: FieldChange[];
  /** The last steps of the smallest reproduction, with the module's own `ctx.log` lines. */
  trace?: string[];
  /** The same trial for a picture, beside the run that it is judged against. Version 0.1.0 stored none. */
  timeline?: TrialTimeline;
  /** The line that is most likely at fault, where the driver can tell. */
  location?: SourceLocation;
  /** Of a Go operator's crash. */
  stack?: string;
  /** Whether a real API server shows it too, if one was asked. */
  confirmed?: boolean;
  /** The log shows it by itself, with no reconciler. */
  inLog?: true;
  /** If it could be intended, the `expect` entry that would accept it. */
  expect?: Expectation;
  /** False if shrinking stopped before nothing more could be dropped. */
  minimal?: boolean;
  reproduction: Reproduction;
}

/** What a verdict rests on. */
export interface Coverage {
  /** In the baseline. Null where they cannot be seen. */
  reconciles: number | null;
  /** In the baseline, by kind. */
  writes: Record<string, number>;
  /** How many objects each rule was checked on. */
  invariants: Record<string, number>;
  /** At how many points each perturbation could have come, and at how many a trial had it. */
  faults: Partial<Record<Perturbation, { points: number; tried: number }>>;
  /** The reconciler's workloads that nothing ever made ready. */
  waiting: ObjectRef[];
  /** Of a check: the stretch of the log that it looked at, and the kinds of divergence that could show in it. */
  log?: { from?: string; to?: string; sought: DivergenceKind[] };
  /** For a long history: how many slices and shapes it has, and how many of the shapes had trials. `faults` is of those. */
  slices?: { slices: number; shapes: number; tried: number };
}

/** Differences that an experiment explained, or an `expect` entry covered. */
export interface Accepted {
  kind: string;
  /** The kind of the objects. */
  object?: string;
  path: string;
  reason: string;
  count: number;
}

export interface Fidelity {
  matched: number;
  /** All the objects that did not end as recorded, and those of them that the reconciler never made. */
  differing: ObjectRef[];
  missing?: ObjectRef[];
}

export interface Report {
  reconciler: { name: string; version: string; digest: string };
  verdict: 'clean' | 'diverged' | 'inconclusive';
  /** Why the verdict is `inconclusive`, each cause with its next step. They are also the first of `warnings`. */
  inconclusive?: string[];
  seed: number;
  trials: number;
  perturbations: Perturbation[];
  events: { replayed: number; skipped: Record<string, number> };
  /** Version 0.1.0 stored none of these three. */
  coverage?: Coverage;
  notChecked?: { check: string; reason: string }[];
  accepted?: Accepted[];
  warnings: string[];
  fidelity?: Fidelity;
  timing: { totalMs: number; trialsPerSecond: number };
  divergences: Divergence[];
  /** The end of what a program wrote to standard output and standard error in the baseline. */
  output?: string;
}

/** What one version did to the state that another left. */
export interface UpgradeStep {
  from: string;
  to: string;
  /** How many of the objects that the older version wrote were there to take over. */
  takenOver?: number;
  /** Why the step shows nothing, if it does not. */
  notRehearsed?: string;
  /** Crashes, hangs and loops that the version does not have by itself. */
  failures?: Pick<Divergence, 'kind' | 'cause' | 'summary'>[];
  refused: { object: ObjectRef; message: string }[];
  deleted: ObjectRef[];
  /** Workloads whose pod template changed. */
  restarted: ObjectRef[];
}

/** `unknown`: the version is inconclusive, or fails before it gets that far. */
export type Presence = 'present' | 'absent' | 'unknown';

export interface Comparison {
  versions: Report[];
  /** For each divergence, one for each of `versions`. */
  presence?: { id: string; versions: Presence[] }[];
  introduced: { id: string; version: string }[];
  fixed: { id: string; version: string }[];
  /** `expected` is the first version's final value, and `actual` the last's. */
  changes: FieldChange[];
  /** Each upgrade, followed by its rollback. */
  upgrades?: UpgradeStep[];
  /** The last version has an error that the first lacks, or an upgrade goes wrong. */
  regressed: boolean;
}
