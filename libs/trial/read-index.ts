import { isPlainSelector, type KubeObject } from '#kube';
import type { Read, Write as WholeWrite } from './observation.js';
import { touches } from './queries.js';

type Write = Pick<WholeWrite, 'kind' | 'id' | 'before' | 'after' | 'position'>;

interface Registration<Reader> {
  reader: Reader;
  read: Read;
  /** All the reads that it came with. They are void once the reader has others. */
  reads: readonly Read[];
}

/** Up to this many readers, looking at each is quicker than keeping an index. */
const FEW_READERS = 8;

/** Finds who read what a change touches. */
export class ReadIndex<Reader> {
  private readonly reads = new Map<Reader, readonly Read[]>();
  private buckets: BucketIndex<Reader> | undefined;

  readsOf(reader: Reader): readonly Read[] | undefined {
    return this.reads.get(reader);
  }

  /** Replaces the reader's reads. */
  set(reader: Reader, reads: readonly Read[]): void {
    this.reads.set(reader, reads);
    if (this.buckets) this.buckets.set(reader, reads);
    else if (this.reads.size > FEW_READERS) {
      this.buckets = new BucketIndex();
      for (const [known, its] of this.reads) this.buckets.set(known, its);
    }
  }

  /** Calls `visit` for each reader that the change came too late for, perhaps more than once. */
  outdatedBy(write: Write, visit: (reader: Reader) => void): void {
    if (this.buckets) return this.buckets.outdatedBy(write, visit);
    for (const [reader, reads] of this.reads) if (reads.some((read) => isOutdated(read, write))) visit(reader);
  }
}

function isOutdated(read: Read, write: Write): boolean {
  return write.position >= read.position && touches(write, read);
}

/** Sorts reads by object and by selector, so that a change is checked against few of them. */
class BucketIndex<Reader> {
  private readonly buckets = new Map<string, Registration<Reader>[]>();
  /** For each kind, the sets of label names that Lists have selected by. */
  private readonly labelSets = new Map<string, Map<string, string[]>>();
  private readonly current = new Map<Reader, readonly Read[]>();

  set(reader: Reader, reads: readonly Read[]): void {
    this.current.set(reader, reads);
    for (const read of reads) {
      const name = read.id ?? this.listBucket(read);
      const registration = { reader, read, reads };
      const bucket = this.buckets.get(name);
      const newest = bucket?.[bucket.length - 1];
      if (!bucket) this.buckets.set(name, [registration]);
      else if (newest?.reader === reader && newest.reads !== reads) bucket[bucket.length - 1] = registration;
      else bucket.push(registration);
    }
  }

  outdatedBy(write: Write, visit: (reader: Reader) => void): void {
    this.visit(write.id, write, visit);
    for (const names of this.labelSets.get(write.kind)?.values() ?? []) {
      const buckets = new Set(
        [write.before, write.after].flatMap((object) => (object ? bucketsOf(write.kind, names, object) : [])),
      );
      for (const name of buckets) this.visit(name, write, visit);
    }
  }

  private visit(name: string, write: Write, visit: (reader: Reader) => void): void {
    const bucket = this.buckets.get(name);
    if (!bucket) return;
    let kept = 0;
    for (const registration of bucket) {
      const { reader, read, reads } = registration;
      if (this.current.get(reader) !== reads) continue;
      bucket[kept++] = registration;
      if (isOutdated(read, write)) visit(reader);
    }
    bucket.length = kept;
  }

  private listBucket({ kind, query }: Read): string {
    // Only plain labels narrow the bucket; any other selector is tested when a change arrives.
    const labels = (isPlainSelector(query!.labels) && query!.labels) || {};
    const names = Object.keys(labels);
    const sets = this.labelSets.get(kind) ?? new Map<string, string[]>();
    this.labelSets.set(kind, sets.set(names.join(), names));
    return bucketName(kind, query!.namespace ?? '', names, labels);
  }
}

function bucketsOf(kind: string, names: string[], { metadata: { namespace, labels = {} } }: KubeObject): string[] {
  if (!names.every((name) => labels[name] !== undefined)) return [];
  return [bucketName(kind, '', names, labels), bucketName(kind, namespace ?? '', names, labels)];
}

function bucketName(kind: string, namespace: string, names: string[], labels: Record<string, string>): string {
  let bucket = `${kind} ${namespace}`;
  for (const name of names) bucket += ` ${name}=${labels[name]}`;
  return bucket;
}
