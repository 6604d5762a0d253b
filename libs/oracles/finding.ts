import type { HistoryEvent } from '#events';
import { formatRef, refOf, type ObjectKey, type ObjectRef, type ObjectType } from '#kube';
import { objectOf, type Invocation, type Place, type Request, type Write } from '#trial';

export const DIVERGENCE_KINDS = [
  'missed-reconcile',
  'order-dependent',
  'fault-dependent',
  'history-dependent',
  'rejected-write',
  'lost-status',
  'hot-loop',
  'stuck-deletion',
  'failing',
  'invariant',
  'recorded-drift',
  'crash',
  'destructive',
  'lost-update',
  'unreverted-drift',
  'collision',
] as const;
export type DivergenceKind = (typeof DIVERGENCE_KINDS)[number];

export type Severity = 'error' | 'warning';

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

/** A field of an object, by the id that the object has in every trial. */
export interface Field {
  stableId: string;
  path: string;
}

/** One subject going wrong once, in one trial. */
export interface Finding extends Place {
  kind: DivergenceKind;
  cause: string;
  severity: Severity;
  /** Absent where only the reconciler as a whole can be seen to fail. */
  subject?: ObjectRef;
  /** Stands in for the subject's kind in the id, where which key shows the fault is a matter of chance. */
  subjectKind?: string;
  /** Part of the id, and so set only where it belongs to the cause. */
  triggerKind?: string;
  /** What an earlier version took it for, and so gave another id. */
  formerly?: Pick<Finding, 'kind' | 'cause' | 'triggerKind'>;
  trigger?: Trigger;
  /** One sentence, given the names of all subjects. */
  summarize(subjects: string): string;
  changes: FieldChange[];
  fromMs: number;
  untilMs?: number;
  /** The last event that it takes to show it. All of them, unless given. */
  shownBy?: HistoryEvent;
  /** Of findings with one id, those that share a mark are one fault, as are those with none. The first names the part. */
  marks?: string[];
  /** The fields that are wrong, by which it is known again in another trial. */
  fields?: readonly Field[];
  /** The request that was refused. */
  request?: Request;
  blockers?: ObjectRef[];
  orderings?: { tried: number; affected: number };
  delivery?: Delivery;
  /** Works out the details that only a report needs. */
  explain?(): Promise<Partial<Finding>>;
}

export function actionOf({ before, after }: Write): 'create' | 'update' | 'delete' {
  if (!before) return 'create';
  return !after || (after.metadata.deletionTimestamp && !before.metadata.deletionTimestamp) ? 'delete' : 'update';
}

/** The recorded event itself. */
export function triggerOf(event: HistoryEvent | undefined): Trigger | undefined {
  if (!event) return undefined;
  const { sequence, file, line, time, ref, action, actor } = event;
  return { sequence, file, line, time, object: ref, action: action === 'exists' ? 'create' : action, actor };
}

/** A change, placed in the log by the event that it came from or followed. */
export function triggerOfWrite(write: Write): Trigger | undefined {
  const trigger = triggerOf(write.event);
  const actor = write.by ? write.by.key?.controller.name : trigger?.actor;
  return trigger && { ...trigger, object: refOf(objectOf(write)), action: actionOf(write), actor };
}

/** Who, when and after what, for a finding about one invocation. */
export function placeOf({
  key,
  argument,
  event,
  startedMs,
}: Invocation): Pick<Finding, 'subject' | 'trigger' | 'fromMs' | 'shownBy'> {
  const subject = key?.ref ?? (argument && refOf(argument));
  return { subject, trigger: triggerOf(event), fromMs: startedMs, shownBy: event };
}

/** The same field of any object of the kind. */
export function shapeOf(kind: string, path: string): string {
  return `${kind} ${path.replace(/\[(?!")[^\]]*\]/g, '')}`;
}

export function describeRequest({ verb, ref, onStatus }: Request): string {
  return `the ${onStatus ? 'status ' : ''}${verb} of ${ref.name ? formatRef(ref) : ref.kind}`;
}
