import type { KubeObject, ObjectRef } from '#kube';

/** One thing that happened to one object, in replay order. */
export interface HistoryEvent {
  /** From 1, the same whichever kinds are loaded. An `exists` derived from an event may share its number. */
  sequence: number;
  time?: string;
  file: string;
  line: number;
  /** The audit user, or else the field manager that owns the changed fields. */
  actor?: string;
  /** The field manager, where it is known as well as the user. */
  manager?: string;
  /**
   * `exists`: the log never shows the object's creation. Those from before the log's start come first, with no `time`;
   * the others come at their creation time. `delete`: deletion was asked for, which finalizers may delay.
   */
  action: 'exists' | 'create' | 'update' | 'delete';
  ref: ObjectRef;
  subresource?: string;
  /** The object as last known before an update or delete. */
  before?: KubeObject;
  /** The object as stored afterwards. Absent if the event is refused, bodiless, or a delete that removed it. */
  after?: KubeObject;
  /** The object left storage: by a plain delete, or by the update that removed its last finalizer. */
  gone?: true;
  refusal?: { code: number; reason: string; message: string };
  /** A successful create or update whose result the log does not hold. */
  bodiless?: true;
}

/** Sequence numbers, both included. */
export interface Stretch {
  first: number;
  last: number;
}

/** A fixed log, from files or from the database. */
export interface HistorySource {
  /** The `groupKind` of everything that has an event; with `writers`, an event by one of those actors or field managers. */
  kinds(writers?: readonly string[]): Promise<string[]>;
  /** The events of those kinds, in replay order. Before a `stretch`, only those that the state at its start rests on. */
  events(kinds: readonly string[], stretch?: Stretch): Promise<HistoryEvent[]>;
  /** How to get the bodies that the log lacks for a `groupKind`, in words that fit its source. It ends in a command. */
  adviceForMissingBodies?(kind: string): string;
}
