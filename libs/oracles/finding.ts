import { refOf, type ObjectKey, type ObjectRef, type ObjectType } from '#kube';
import { objectOf, type Entry, type Origin } from '#runtime';

export type DivergenceKind =
  | 'missed-reconcile'
  | 'order-dependent'
  | 'fault-dependent'
  | 'history-dependent'
  | 'rejected-write'
  | 'lost-status'
  | 'hot-loop'
  | 'stuck-deletion'
  | 'failing'
  | 'invariant'
  | 'recorded-drift'
  | 'crash';

export interface Trigger {
  sequence: number;
  file: string;
  line: number;
  time?: string;
  object: ObjectRef;
  action?: 'create' | 'update' | 'delete';
  actor?: string;
}

export interface FieldChange {
  object: ObjectRef;
  /** Empty when the whole object is missing or left over. */
  path: string;
  /** Null where there should be, or is, nothing. */
  expected: unknown;
  actual: unknown;
}

/** What a watch did with the trigger. */
export interface Delivery {
  watch: ObjectType;
  /** The List that `map` read, in the order that it got it. */
  list?: ObjectRef[];
  queued: ObjectKey[];
}

/** One subject going wrong once, in one trial. */
export interface Finding {
  kind: DivergenceKind;
  cause: string;
  severity: 'error' | 'warning';
  subject: ObjectRef;
  /** Stands in for the subject's kind in the id, where which key shows the fault is a matter of chance. */
  subjectKind?: string;
  /** Part of the id, and so set only where it belongs to the cause. */
  triggerKind?: string;
  trigger?: Trigger;
  /** One sentence, given the names of all subjects. */
  summarize(subjects: string): string;
  changes: FieldChange[];
  fromMs: number;
  untilMs?: number;
  blockers?: ObjectRef[];
  orderings?: { tried: number; affected: number };
  delivery?: Delivery;
}

export function actionOf({ before, after }: Entry): 'create' | 'update' | 'delete' {
  if (!before) return 'create';
  return !after || (after.metadata.deletionTimestamp && !before.metadata.deletionTimestamp) ? 'delete' : 'update';
}

/** The recorded event itself. */
export function triggerOf(origin: Origin | undefined): Trigger | undefined {
  if (!origin) return undefined;
  const { sequence, file, line, time, ref, action, actor } = origin;
  return { sequence, file, line, time, object: ref, action: action === 'exists' ? 'create' : action, actor };
}

/** A change, placed in the log by the event that it came from or followed. */
export function triggerOfEntry(entry: Entry): Trigger | undefined {
  const trigger = triggerOf(entry.origin);
  const actor = entry.by ? entry.by.controller.reconciler.name : trigger?.actor;
  return trigger && { ...trigger, object: refOf(objectOf(entry)), action: actionOf(entry), actor };
}

/** `a`, `a and b`, `a, b, c and 4 more` */
export function enumerate(names: readonly string[], most = 3): string {
  const shown = names.length > most + 1 ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return shown.length < 2 ? (shown[0] ?? '') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}
