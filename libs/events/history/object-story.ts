import type { KubeObject } from '#kube';
import { listOf } from '../formats/format.js';
import { hasWholeBody, type RecordHead } from '../record.js';
import { isFromServer } from '../seal.js';
import type { SkipReason } from '../tally.js';
import { secondsAfter } from '../time.js';
import { RecordedEntry, type Entry, type Placed } from './entry.js';
import { START, type Origin } from './origins.js';

/** What is known of the object while it exists. */
interface Life {
  uid?: string;
  /** The latest entry that gives its body. */
  shown?: Entry;
  finalizers?: boolean;
  deletedAt?: string;
  graceful?: boolean;
}

/** When a deletion without a time was asked for. */
export const UNKNOWN_TIME = '1970-01-01T00:00:00.000000Z';

/** Follows one name through the log, and says what each record did to it. */
export class ObjectStory {
  private life?: Life;
  /** The uids that have left storage; the empty one stands for the name itself. */
  private readonly ended = new Set<string>();

  /** For each uid, the last record that shows it terminating. */
  private lastTerminating?: Map<string, Placed>;

  constructor(
    private readonly entries: Entry[],
    private readonly records: readonly Placed[],
  ) {}

  /** The latest entry with the object's body, while the object exists. */
  get shown(): Entry | undefined {
    return this.life?.shown;
  }

  get exists(): boolean {
    return this.life !== undefined;
  }

  begin({ record, order, time, isDeletedLater }: Origin): void {
    if (this.life?.shown || this.life?.uid) this.endUnseen(record, order, time);
    // Without a time, only an object from before the log's start can be said to exist already.
    const action = time === undefined && order >= START ? 'create' : 'exists';
    const entry = this.addInferred(record, { action, order, time, result: 'recorded' });
    const { uid, finalizers, deletedAt, graceful, operation } = record.head;
    if (isDeletedLater || operation === 'delete' || operation === 'removed') entry.result = 'living';
    this.life = { uid, shown: entry, finalizers, ...(entry.result === 'living' ? {} : { deletedAt, graceful }) };
    this.noteWaiting(entry);
  }

  /** Returns the reason, if the record becomes no event of its own. `graceSeconds` is what a deletion gave a Pod. */
  apply(record: Placed, graceSeconds?: number): SkipReason | undefined {
    const { head } = record;
    const action = head.operation === 'create' || head.operation === 'update' ? head.operation : 'delete';
    if (head.refusal) return void this.add(record, { action, refusal: head.refusal });
    if (record.ref.name === '') return void this.add(record, { action, bodiless: true });
    if (head.uid && isFromServer(head) && this.ended.has(head.uid) && this.life?.uid !== head.uid)
      return repeatOf(head);
    if (action === 'delete') return this.delete(record, graceSeconds);
    if (this.isReplacedBy(head)) this.endUnseen(record, record.order, head.time);
    if (head.listed && this.life?.shown?.record === record) return undefined;
    return this.isUnchangedBy(record) ? repeatOf(head) : void this.write(record);
  }

  /** Takes the result of the patch that was just applied, whose record does not say whether finalizers are left. */
  settleFinalizers({ metadata }: KubeObject): void {
    const life = this.life!;
    life.finalizers = listOf(metadata.finalizers).length > 0;
    if (life.finalizers || !life.deletedAt) return;
    life.shown!.heldSince = undefined;
    if (life.graceful) this.noteWaiting(life.shown!);
    else this.end(life.shown!);
  }

  private isReplacedBy({ uid, operation, source }: RecordHead): boolean {
    if (!this.life) return false;
    return uid && this.life.uid ? uid !== this.life.uid : operation === 'create' && source === 'audit';
  }

  private isUnchangedBy(record: Placed): boolean {
    const { head } = record;
    const last = this.life?.shown?.record;
    if (!last || last === record || this.removes(head)) return false;
    if (head.operation === 'update' && head.form === 'object' && last.head.digest === head.digest) return true;
    const trustsVersion = isFromServer(head) && head.source !== 'snapshot' && head.deletedAt === last.head.deletedAt;
    return trustsVersion && head.resourceVersion === last.head.resourceVersion;
  }

  /** The update that takes the last finalizer removes the object. In a watch stream, DELETED says so. */
  private removes(head: RecordHead): boolean {
    const { source, finalizers, graceful, deletedAt } = head;
    if (source === 'watch' || source === 'snapshot' || finalizers !== false) return false;
    // A write to `status` cannot change finalizers, whatever it sends, except for a CustomResourceDefinition's.
    const isOnlySent = head.form !== 'object' && head.plural !== 'customresourcedefinitions';
    if (head.subresource === 'status' && isOnlySent) return false;
    return (deletedAt ?? this.life?.deletedAt) !== undefined && !(graceful ?? this.life?.graceful);
  }

  private write(record: Placed): void {
    const { head } = record;
    const isNew = !this.life && (head.operation === 'create' || head.source === 'manifests' || this.ended.has(''));
    const isObserved = head.source === 'watch' || head.source === 'snapshot';
    const startsDeletion = isObserved && this.life && head.deletedAt !== undefined && !this.life.deletedAt;
    const action =
      isNew && (head.form ?? head.operation) !== 'update' ? 'create' : startsDeletion ? 'delete' : 'update';
    const isKnown = hasWholeBody(head) || (head.form !== undefined && this.life?.shown !== undefined);
    const gone = action === 'update' && this.removes(head);
    const entry = this.add(record, { action, ...(isKnown ? { result: 'recorded' } : { bodiless: true }) });
    if (gone) return this.end(entry);
    const life = (this.life ??= {});
    life.uid ??= head.uid;
    life.finalizers = head.finalizers ?? life.finalizers;
    life.deletedAt = head.deletedAt ?? life.deletedAt;
    life.graceful = head.form === 'object' || (hasWholeBody(head) && head.deletedAt) ? head.graceful : life.graceful;
    if (isKnown) life.shown = entry;
    if (isKnown) this.noteWaiting(entry);
  }

  private noteWaiting(entry: Entry): void {
    const { finalizers, graceful, deletedAt } = this.life!;
    if (finalizers) entry.heldSince = deletedAt;
    else if (graceful) entry.graceEndsAt = deletedAt;
  }

  private delete(record: Placed, graceSeconds: number | undefined): SkipReason | undefined {
    const { head } = record;
    const { life } = this;
    if (head.uid && (life?.uid ? head.uid !== life.uid : this.ended.has(head.uid))) return repeatOf(head);
    if (!life && this.ended.has('')) return repeatOf(head);
    if (head.operation === 'removed') {
      const releases = life?.deletedAt !== undefined && life.finalizers;
      return void this.end(
        this.add(record, releases ? { action: 'update', result: 'recorded' } : { action: 'delete' }),
      );
    }
    const isAnswered = head.form === 'object' && head.source === 'audit' && !head.listed;
    if (!life) return void this.end(this.add(record, { action: 'delete' }));
    return isAnswered ? this.deleteAsAnswered(record, life) : this.deleteUnanswered(record, life, graceSeconds);
  }

  private deleteAsAnswered(record: Placed, life: Life): SkipReason | undefined {
    const { deletedAt, finalizers, graceful } = record.head;
    if (!deletedAt || !(finalizers || graceful)) return void this.end(this.add(record, { action: 'delete' }));
    if (life.deletedAt && this.isUnchangedBy(record)) return 'no-change';
    const shown = this.add(record, { action: 'delete', result: 'recorded' });
    Object.assign(life, { shown, deletedAt, finalizers, graceful });
    return void this.noteWaiting(shown);
  }

  private deleteUnanswered(record: Placed, life: Life, graceSeconds: number | undefined): SkipReason | undefined {
    const { head } = record;
    if (!graceSeconds && !this.seemsHeld(record, graceSeconds)) {
      return void this.end(this.add(record, { action: 'delete' }));
    }
    if (life.deletedAt) {
      // The kubelet's second delete ends the grace period, and leaves the Pod to its finalizers.
      if (life.finalizers && (graceSeconds === 0 || (graceSeconds === undefined && !head.listed)))
        life.graceful = false;
      return 'no-change';
    }
    life.shown = this.add(record, { action: 'delete', result: 'terminating', graceSeconds });
    life.deletedAt = head.time ? secondsAfter(head.time, graceSeconds ?? 0) : UNKNOWN_TIME;
    life.finalizers = head.finalizers ?? life.finalizers;
    life.graceful = !life.finalizers || !!graceSeconds || head.graceful;
    return void this.noteWaiting(life.shown);
  }

  /** For a delete whose answer does not show the object afterwards. One that gives only a uid says that it is gone. */
  private seemsHeld(record: Placed, graceSeconds: number | undefined): boolean {
    const { uid, listed, finalizers } = record.head;
    const graceful = record.head.graceful && graceSeconds !== 0;
    if (!this.life?.shown || (uid && !listed)) return false;
    return !!(listed ? finalizers || graceful : this.life.finalizers) || this.isShownTerminatingAfter(record);
  }

  /** A delete without a body does not say that a grace period began, but the records that follow it do. */
  private isShownTerminatingAfter({ order, head: { time = '~' } }: Placed): boolean {
    this.lastTerminating ??= new Map(
      this.records
        .filter(({ head }) => head.deletedAt && head.uid && !head.refusal)
        .sort((a, b) => a.order - b.order)
        .map((record) => [record.head.uid!, record]),
    );
    const { uid } = this.life!;
    const last = uid
      ? this.lastTerminating.get(uid)
      : [...this.lastTerminating.values()].findLast(({ head }) => head.createdAt! < time);
    return last !== undefined && last.order > order;
  }

  /** The object went, although the log does not show how: its name is taken anew, or its kind is gone. */
  endUnseen(record: Placed, order: number, time: string | undefined): void {
    this.end(this.addInferred(record, { action: 'delete', order, time }));
  }

  private end(entry: Entry): void {
    entry.gone = true;
    this.ended.add('').add(this.life?.uid ?? '');
    this.life = undefined;
  }

  private add(
    record: Placed,
    fields: Pick<Entry, 'action' | 'result' | 'refusal' | 'bodiless' | 'graceSeconds'>,
  ): Entry {
    const actor = record.head.actor ?? record.request?.head.actor;
    const entry: Entry = new RecordedEntry(record, fields.action, actor, this.shown, fields.result);
    Object.assign(entry, fields);
    this.entries.push(entry);
    return entry;
  }

  /** For an event that the record only implies, and so has no actor. */
  private addInferred(record: Placed, fields: Pick<Entry, 'action' | 'result' | 'order' | 'time'>): Entry {
    const { ref, id } = record;
    const entry: Entry = { sequence: 0, ref, id, record, actor: undefined, previous: this.shown, ...fields };
    this.entries.push(entry);
    return entry;
  }
}

function repeatOf({ source }: RecordHead): SkipReason {
  return source === 'watch' || source === 'snapshot' ? 'duplicate' : 'no-change';
}
