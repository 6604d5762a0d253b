import { hash } from 'node:crypto';
import type { RecordHead } from '#events';
import type { KeyBucket } from '../store/blocks.js';

// Buckets are stored, so none of this layout may change. The first two bytes of a digest choose the bucket, and the
// next ten are its entry's mark. The rest of an entry is, for a uid, the time in ms at which the log first shows it.
const BUCKETS = 2 ** 14;
const MARK_BYTES = 10;
const TIME_BYTES = 6;
const ENTRY_BYTES = MARK_BYTES + TIME_BYTES;
const LATEST_MS = 2 ** (8 * TIME_BYTES) - 1;

interface Bucket {
  /** With room to grow. */
  bytes: Buffer;
  length: number;
  isChanged: boolean;
}

const digestOfKey = ({ key }: RecordHead): Buffer => Buffer.from(key, 'base64url');
const digestOfUid = (uid: string): Buffer => hash('sha256', uid, 'buffer');
const numberOf = (digest: Buffer): number => digest.readUInt16BE() % BUCKETS;
const markOf = (digest: Buffer): Buffer => digest.subarray(2, 2 + MARK_BYTES);
const msOf = (time: string): number => Math.min(Math.max(Date.parse(time) || 0, 0), LATEST_MS);

/**
 * Which records a log has, in 16 bytes for each record and for each object. It is a hash table, so that an append loads
 * and stores only the buckets that its own records fall into.
 */
export class KeyIndex {
  private readonly buckets = new Map<number, Bucket>();

  /** Loads the buckets that these records fall into. Without it, they start empty. */
  async loadFor(heads: RecordHead[], find: (numbers: number[]) => Promise<KeyBucket[]>): Promise<void> {
    const digests = heads.flatMap((head) => [digestOfKey(head), ...(head.uid ? [digestOfUid(head.uid)] : [])]);
    const missing = [...new Set(digests.map(numberOf))].filter((number) => !this.buckets.has(number));
    if (missing.length === 0) return;
    this.restore(missing.map((number) => ({ number, entries: new Uint8Array() })));
    this.restore(await find(missing));
  }

  restore(buckets: KeyBucket[], isChanged = false): void {
    for (const { number, entries } of buckets) {
      const bytes = Buffer.alloc(entries.length);
      bytes.set(entries);
      this.buckets.set(number, { bytes, length: entries.length, isChanged });
    }
  }

  /** A read matters only if nothing earlier shows its object. Otherwise every List would be stored again. */
  makesNeedless({ source, operation, uid, time }: RecordHead): boolean {
    if (source !== 'audit' || operation !== 'seen' || !uid || !time) return false;
    const shown = this.entryOf(digestOfUid(uid));
    return shown !== undefined && shown.readUIntBE(MARK_BYTES, TIME_BYTES) < msOf(time);
  }

  /** False if it has the record already. */
  add(head: RecordHead): boolean {
    const digest = digestOfKey(head);
    if (this.entryOf(digest)) return false;
    this.addEntry(digest, 0);
    const { source, form, uid, time } = head;
    if (source === 'audit' && form === 'object' && uid && time) this.noteShown(digestOfUid(uid), msOf(time));
    return true;
  }

  changed(): KeyBucket[] {
    const changed = [...this.buckets].filter(([, { isChanged }]) => isChanged).sort(([a], [b]) => a - b);
    return changed.map(([number, { bytes, length }]) => ({ number, entries: bytes.subarray(0, length) }));
  }

  private noteShown(digest: Buffer, timeMs: number): void {
    const shown = this.entryOf(digest);
    if (!shown) return this.addEntry(digest, timeMs);
    if (timeMs >= shown.readUIntBE(MARK_BYTES, TIME_BYTES)) return;
    shown.writeUIntBE(timeMs, MARK_BYTES, TIME_BYTES);
    this.bucketOf(digest).isChanged = true;
  }

  /** Ten bytes of a digest are as unlikely to turn up across two entries as in a wrong one, so any match will do. */
  private entryOf(digest: Buffer): Buffer | undefined {
    const { bytes } = this.bucketOf(digest);
    const offset = bytes.indexOf(markOf(digest));
    return offset < 0 ? undefined : bytes.subarray(offset, offset + ENTRY_BYTES);
  }

  private addEntry(digest: Buffer, timeMs: number): void {
    const bucket = this.bucketOf(digest);
    if (bucket.length === bucket.bytes.length) {
      const larger = Buffer.alloc(Math.max(2 * bucket.length, 4 * ENTRY_BYTES));
      larger.set(bucket.bytes);
      bucket.bytes = larger;
    }
    bucket.bytes.set(markOf(digest), bucket.length);
    bucket.bytes.writeUIntBE(timeMs, bucket.length + MARK_BYTES, TIME_BYTES);
    bucket.length += ENTRY_BYTES;
    bucket.isChanged = true;
  }

  private bucketOf(digest: Buffer): Bucket {
    const number = numberOf(digest);
    const bucket = this.buckets.get(number) ?? { bytes: Buffer.alloc(0), length: 0, isChanged: false };
    this.buckets.set(number, bucket);
    return bucket;
  }
}
