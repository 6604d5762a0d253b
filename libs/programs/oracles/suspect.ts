import type { HistoryEvent } from '#events';
import type { ObjectRef } from '#kube';
import type { DivergenceKind, FieldChange } from '#oracles';
import type { Case } from '../trial.js';

/** What would be reported. */
export interface Account {
  kind: DivergenceKind;
  cause: string;
  severity: 'error' | 'warning';
  summary: string;
  subjects: ObjectRef[];
  /** For the id, as are those of modules. */
  subjectKind?: string;
  triggerKind?: string;
  trigger?: HistoryEvent;
  /** The event that happened to put things right. */
  healedBy?: HistoryEvent;
  blockers?: ObjectRef[];
  changes: FieldChange[];
  trace: string[];
}

/** Something that one trial showed. A program runs on real threads and timers, so it counts only if it can be shown again. */
export interface Suspect {
  /** The same for suspects with one cause, as far as can be told without more runs. */
  key: string;
  account: Account;
  /** The trial, cut off where the symptom appeared. */
  case: Case;
  /** Runs a case patiently, and looks for the same symptom at its end. */
  shows(candidate: Case): Promise<boolean>;
  /** Works out what takes further runs, given the smallest set of choices. */
  explain?(confirmed: Case): Promise<Account>;
}

export function distinctRefs(refs: ObjectRef[]): ObjectRef[] {
  const byName = new Map(refs.map((ref) => [`${ref.kind}/${ref.namespace}/${ref.name}`, ref]));
  return [...byName.keys()].sort().map((name) => byName.get(name)!);
}

export function groupBy<T>(items: T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key)!.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** A symptom that one run shows by itself, after `landed` of its steps. */
export interface Symptom {
  landed: number;
  /** The step to blame, if not the last one before it. */
  triggerIndex?: number;
  account: Omit<Account, 'trace' | 'trigger'>;
}
