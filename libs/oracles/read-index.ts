import type { KubeObject } from '#kube';
import { touches, type Entry, type Read } from '#runtime';

interface Registration<Reader> {
  reader: Reader;
  read: Read;
  version: number;
}

/** Finds who read what a change touches, without looking at the other readers. */
export class ReadIndex<Reader> {
  private readonly buckets = new Map<string, Registration<Reader>[]>();
  /** For each kind, the sets of label names that Lists have selected by. */
  private readonly labelSets = new Map<string, Map<string, string[]>>();
  private readonly versions = new Map<Reader, number>();

  /** Replaces the reader's reads. They count from `position` if it is given, and else each from its own. */
  set(reader: Reader, reads: readonly Read[], position?: number): void {
    const version = (this.versions.get(reader) ?? 0) + 1;
    this.versions.set(reader, version);
    for (const read of reads) {
      const name = read.id ?? this.listBucket(read);
      const registration = { reader, read: position === undefined ? read : { ...read, position }, version };
      const bucket = this.buckets.get(name);
      if (!bucket) this.buckets.set(name, [registration]);
      else if (bucket.at(-1)?.reader === reader && bucket.at(-1)!.version < version)
        bucket[bucket.length - 1] = registration;
      else bucket.push(registration);
    }
  }

  /** Calls `visit` for each read that the change came too late for. A reader may be visited more than once. */
  outdatedBy(entry: Entry, visit: (reader: Reader) => void): void {
    this.visit(entry.id, entry, visit);
    for (const names of this.labelSets.get(entry.kind)?.values() ?? []) {
      const buckets = new Set(
        [entry.before, entry.after].flatMap((object) => (object ? bucketsOf(entry.kind, names, object) : [])),
      );
      for (const name of buckets) this.visit(name, entry, visit);
    }
  }

  private visit(name: string, entry: Entry, visit: (reader: Reader) => void): void {
    const bucket = this.buckets.get(name);
    if (!bucket) return;
    let kept = 0;
    for (const registration of bucket) {
      const { reader, read, version } = registration;
      if (this.versions.get(reader) !== version) continue;
      bucket[kept++] = registration;
      if (entry.position >= read.position && touches(entry, read)) visit(reader);
    }
    bucket.length = kept;
  }

  private listBucket({ kind, query }: Read): string {
    const labels = equalities(query!.labels);
    const names = Object.keys(labels);
    let sets = this.labelSets.get(kind);
    if (!sets) this.labelSets.set(kind, (sets = new Map<string, string[]>()));
    sets.set(names.join(), names);
    return bucketName(kind, query!.namespace ?? '', names, labels);
  }
}

/** Only plain labels narrow the bucket; any other selector is tested when a change arrives. */
function equalities(selector: unknown): Record<string, string> {
  const isPlain =
    typeof selector === 'object' &&
    selector !== null &&
    Object.values(selector).every((value) => typeof value === 'string');
  return isPlain ? (selector as Record<string, string>) : {};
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
