import type { HistoryEvent } from '#events';
import type { KubeObject, ObjectRef, ObjectType } from '#kube';
import type { Delivery, DivergenceKind, FieldChange, Trigger } from '#oracles';
import type { Choice, Perturbation } from '#runtime';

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
  invariants: CelInvariant[];
  /** The events are a recorded state, to be reconciled once. */
  drift?: true;
}

export interface Divergence {
  id: string;
  kind: DivergenceKind;
  cause: string;
  severity: 'error' | 'warning';
  summary: string;
  subjects: ObjectRef[];
  trigger?: Trigger;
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
  /** Whether a real API server shows it too, if one was asked. */
  confirmed?: boolean;
  reproduction: Reproduction;
}

export interface Report {
  reconciler: { name: string; version: string; digest: string };
  verdict: 'clean' | 'diverged' | 'inconclusive';
  seed: number;
  trials: number;
  perturbations: Perturbation[];
  events: { replayed: number; skipped: Record<string, number> };
  warnings: string[];
  fidelity?: { matched: number; differing: ObjectRef[] };
  timing: { totalMs: number; trialsPerSecond: number };
  divergences: Divergence[];
  /** The end of what a program wrote to standard output and standard error in the calm trial. */
  output?: string;
}

/** What one version did to the state that another left. */
export interface UpgradeStep {
  from: string;
  to: string;
  refused: { object: ObjectRef; message: string }[];
  deleted: ObjectRef[];
  /** Workloads whose pod template changed. */
  restarted: ObjectRef[];
}

export interface Comparison {
  versions: Report[];
  introduced: { id: string; version: string }[];
  fixed: { id: string; version: string }[];
  /** `expected` is the first version's final value, and `actual` the last's. */
  changes: FieldChange[];
  /** Each upgrade, followed by its rollback. */
  upgrades?: UpgradeStep[];
  /** The last version has an error that the first lacks, or an upgrade is refused. */
  regressed: boolean;
}
