import { isMap, type ObjectType } from '#kube';
import { limits } from '#limits';
import { isDeeperThan, nestedTooDeep } from './bounds.js';
import { listOf, mapOf, type RecordSink } from './formats/format.js';
import { whyPartial } from './formats/partial-export.js';
import { sourceClusterOf } from './formats/source-cluster.js';
import { readRecord } from './formats/unwrap.js';
import { kubernetesEventOf, type KubernetesEvents } from './kubernetes-events.js';
import { printable } from './printable.js';
import { addCluster, isNamed, type SourceCluster } from './provenance.js';
import type { Draft, LogRecord, Source } from './record.js';
import { seal } from './seal.js';
import type { SecretHasher } from './secrets.js';
import type { DocumentSink, ItemLines } from './syntax/syntax.js';
import {
  addObservation,
  addSignOfLife,
  addTime,
  addWarning,
  countSkipped,
  emptyTally,
  type SkipReason,
} from './tally.js';
import { canonicalTime } from './time.js';

// Past this, reads of further objects are all kept, and sorted out when the history is built.
const MAX_REMEMBERED_OBJECTS = 500_000;

/** What the files of one upload share. */
export interface UploadState {
  /** The earliest time at which each object was shown. */
  earliest: Map<string, string>;
  hasher?: SecretHasher;
  sourceCluster?: string;
  /** The clusters whose records were left out. */
  otherClusters: SourceCluster[];
  kubernetesEvents: KubernetesEvents;
}

/** Turns one file's documents into records, and accounts for each that it does not keep. */
export class FileReader implements DocumentSink {
  readonly tally = emptyTally();
  /** The first value of no known format, and the first damage, to say what an unusable file seems to be. */
  stranger?: unknown;
  firstDamage?: string;
  hasKubernetesEvents = false;
  private cluster?: SourceCluster;
  private partial?: string;
  /** The uids of the objects that stand alone, outside any List. `kubectl get --watch` repeats them. */
  private readonly bareUids = new Set<string>();
  private isPlainWatch = false;
  private batch: LogRecord[] = [];
  private line = 0;
  private itemLines?: ItemLines;
  private itemDepth = 0;
  private readonly maxDepth = limits.nesting();

  private readonly sink: RecordSink;

  constructor(
    readonly file: string,
    private previousKey: string,
    private readonly upload: UploadState,
  ) {
    this.sink = {
      file,
      line: () => this.line,
      checkDepth: (value) => this.checkDepth(value),
      keep: (draft) => this.keep(draft),
      skip: (reason) => this.skip(reason),
      damaged: (problem) => this.damaged(this.line, problem),
      kubernetesEvent: (body) => this.kubernetesEvent(body),
      warn: (warning) => this.warn(this.line, warning),
      recognise: (source, time) => this.recognise(source, time),
      heartbeat: (time, kinds) => this.heartbeat(time, kinds),
      isEarliest: (identity, time) => this.isEarliest(identity, time ?? ''),
      enter: (wrapper) => (this.cluster = sourceClusterOf(wrapper) ?? this.cluster),
      item: (value, type) => this.item(value, type),
    };
  }

  get isUsable(): boolean {
    return this.tally.sources.length > 0;
  }

  /** The records since the last call. */
  take(): LogRecord[] {
    return this.batch.splice(0);
  }

  document(value: unknown, line: number, itemLines?: ItemLines): void {
    this.line = line;
    this.itemLines = itemLines;
    this.item(value);
    // Of several pages in one file, only the last can tell.
    this.partial = whyPartial(mapOf(value), this.tally.records);
  }

  end(): void {
    if (this.isPlainWatch) {
      addWarning(
        this.tally,
        `${printable(this.file)} shows objects in several states, but cannot show a deletion, so deleted objects stay. ` +
          'With kubectl get --watch, add --output-watch-events.',
      );
    }
    if (this.partial) addWarning(this.tally, `${printable(this.file)} is a partial export: ${this.partial}.`);
  }

  damaged(line: number, problem: string): void {
    this.firstDamage ??= `line ${line}: ${problem}`;
    this.skip('damaged');
    this.warn(line, `skipped, because ${problem}`);
  }

  warn(line: number, warning: string): void {
    addWarning(this.tally, `${this.where(line)}: ${warning}.`);
  }

  podLogLine(): void {
    this.skip('pod-log');
  }

  private item(value: unknown, type?: Partial<ObjectType>): void {
    const outerLine = this.line;
    const outerCluster = this.cluster;
    this.sink.enter(value);
    this.line = this.itemLines?.get(value) ?? outerLine;
    if (++this.itemDepth > this.maxDepth) throw nestedTooDeep(this.where(this.line));
    if (type && isMap(value))
      value = { ...type, ...value, kind: value.kind || type.kind, apiVersion: value.apiVersion || type.apiVersion };
    if (!readRecord(value, this.sink)) {
      this.checkDepth(value);
      this.stranger ??= value;
      this.skip('unrecognised');
      this.warn(this.line, 'skipped, because it is not an audit event, a watch event or a Kubernetes object');
    }
    this.itemDepth--;
    this.line = outerLine;
    this.cluster = outerCluster;
  }

  private get isOtherCluster(): boolean {
    const chosen = this.upload.sourceCluster;
    return chosen !== undefined && !!this.cluster?.path && !isNamed(this.cluster.path, chosen);
  }

  private keep(draft: Draft): void {
    if (this.isOtherCluster) return this.skip('other-cluster');
    this.checkDepth(draft.body);
    // The server may have refused it for that very depth.
    if (isDeeperThan(draft.refusedBody, this.maxDepth)) draft.refusedBody = undefined;
    const place = { file: this.file, line: this.line, previousKey: this.previousKey };
    const record = seal(draft, place, this.upload.hasher);
    this.previousKey = record.head.key;
    this.tally.records++;
    this.batch.push(record);
    if (draft.source === 'snapshot' && this.itemDepth === 1) this.noteBareObject(record.head.uid);
    if (draft.time !== undefined || draft.source === 'manifests') return;
    for (const time of timesInside(draft.body)) {
      addObservation(this.tally, time);
      if (draft.source === 'watch') addSignOfLife(this.tally, { file: this.file }, time);
    }
  }

  private kubernetesEvent(body: unknown): void {
    this.skip('event-or-lease');
    const event = this.isOtherCluster ? undefined : kubernetesEventOf(body, this.upload.hasher !== undefined);
    if (!event) return;
    this.hasKubernetesEvents = true;
    this.upload.kubernetesEvents.add(event);
  }

  private noteBareObject(uid: string | undefined): void {
    if (uid === undefined || this.isPlainWatch) return;
    this.isPlainWatch = this.bareUids.has(uid);
    if (this.bareUids.size < MAX_REMEMBERED_OBJECTS) this.bareUids.add(uid);
  }

  private heartbeat(time: string | undefined, kinds: string[]): void {
    const streams = kinds.length > 0 ? kinds.map((kind) => ({ kind })) : [{ file: this.file }];
    for (const stream of streams) addSignOfLife(this.tally, stream, time);
  }

  private skip(reason: SkipReason): void {
    this.tally.records++;
    countSkipped(this.tally.skipped, this.isOtherCluster ? 'other-cluster' : reason);
  }

  private recognise(source: Source, time?: string): void {
    if (!this.tally.sources.includes(source)) this.tally.sources.push(source);
    if (this.isOtherCluster) return addCluster(this.upload.otherClusters, this.cluster!);
    if (this.cluster) addCluster((this.tally.clusters ??= []), this.cluster);
    addTime(this.tally, time);
  }

  private isEarliest(identity: string, time: string): boolean {
    const { earliest } = this.upload;
    const known = earliest.get(identity);
    if (this.isOtherCluster || (known !== undefined && known <= time)) return false;
    if (earliest.size < MAX_REMEMBERED_OBJECTS) earliest.set(identity, time);
    return true;
  }

  private checkDepth(value: unknown): void {
    if (isDeeperThan(value, this.maxDepth)) throw nestedTooDeep(this.where(this.line));
  }

  private where(line: number): string {
    return `${printable(this.file)}, line ${line}`;
  }
}

/** An object cannot have been read before any of these. */
function timesInside(object: unknown): (string | undefined)[] {
  const { metadata, status } = mapOf(object);
  const { creationTimestamp, managedFields } = mapOf(metadata);
  const stamped = [...listOf(managedFields), ...listOf(mapOf(status).conditions)].map(mapOf);
  const times = stamped.map((entry) => entry.time ?? entry.lastHeartbeatTime ?? entry.lastTransitionTime);
  return [creationTimestamp, ...times].map(canonicalTime);
}
