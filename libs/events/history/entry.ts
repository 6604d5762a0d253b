import { groupKind, type ObjectRef } from '#kube';
import type { HistoryEvent } from '../history-event.js';
import type { HeadList, RecordHead } from '../record.js';

/** A record, with the object that it is about. */
export interface Placed {
  head: RecordHead;
  /** In the store. */
  position: number;
  ref: ObjectRef;
  id: string;
  /** Its place among the log's changes. What is inferred gets a fraction between two of them. */
  order: number;
  /** Where a custom kind keeps the count that `/scale` sets, such as `.spec.instances`. */
  replicasPath?: string;
  /** Of a record from a watch stream: the audited request that made the change. */
  request?: Placed;
}

/** An event without its bodies, and the way to work them out. */
export interface Entry extends Pick<
  HistoryEvent,
  'sequence' | 'time' | 'actor' | 'action' | 'ref' | 'gone' | 'bodiless' | 'refusal'
> {
  id: string;
  order: number;
  record: Placed;
  /** The field manager that the object names, where the audit log has another name for it. */
  manager?: string;
  /** The latest entry that gives the object as it was before. */
  previous?: Entry;
  /**
   * How to get the object afterwards: from the record, as it is or as it was before its deletion, or by marking the
   * previous one as being deleted.
   */
  result?: 'recorded' | 'living' | 'terminating';
  /** Since when finalizers have held the object, if they do after this entry. */
  heldSince?: string;
  /** When the grace period ends, if nothing else holds the object after this entry. */
  graceEndsAt?: string;
  /** Of a deletion that is `terminating`: the grace period that the server gave, where that is known. */
  graceSeconds?: number;
}

/** What the records of one object share. */
export interface PlacedObject extends Pick<Placed, 'ref' | 'id'> {
  heads: HeadList;
}

/** A record as it is first placed. There is one for each record of a log, so it has as few fields as will do. */
export class PlacedRecord implements Placed {
  // Without an initializer, V8 keeps a whole number in the field itself, and not in a heap number of 16 bytes.
  order: number;

  constructor(
    readonly position: number,
    private readonly object: PlacedObject,
  ) {
    this.order = NaN;
  }

  get head(): RecordHead {
    return this.object.heads.at(this.position)!;
  }

  get ref(): ObjectRef {
    return this.object.ref;
  }

  get id(): string {
    return this.object.id;
  }
}

/** Use this in place of a spread, which would lose the getters. */
export function copyOf(record: Placed, changes: Partial<Placed>): Placed {
  const { head, position, ref, id, order, replicasPath, request } = record;
  return { head, position, ref, id, order, replicasPath, request, ...changes };
}

/** An entry at its record's own place and time, as most are. It reads those from the record, to keep a long log small. */
export class RecordedEntry implements Entry {
  sequence = 0;

  constructor(
    readonly record: Placed,
    readonly action: Entry['action'],
    public actor: string | undefined,
    readonly previous: Entry | undefined,
    public result: Entry['result'],
  ) {}

  get ref(): ObjectRef {
    return this.record.ref;
  }

  get id(): string {
    return this.record.id;
  }

  get order(): number {
    return this.record.order;
  }

  get time(): string | undefined {
    return this.record.head.time;
  }
}

/** A kind in one namespace: what a request on a collection reaches. */
export function scopeOf({ ref }: Placed): string {
  return `${groupKind(ref)}/${ref.namespace ?? ''}`;
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
