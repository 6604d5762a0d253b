import { isMap, type ObjectType } from '#kube';
import { limits } from '#limits';
import { isDeeperThan, nestedTooDeep } from './bounds.js';
import { listOf, mapOf, type RecordSink } from './formats/format.js';
import { readRecord } from './formats/unwrap.js';
import { printable } from './printable.js';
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

/** Turns one file's documents into records, and accounts for each that it does not keep. */
export class FileReader implements DocumentSink {
  readonly tally = emptyTally();
  /** The first value of no known format, and the first damage, to say what an unusable file seems to be. */
  stranger?: unknown;
  firstDamage?: string;
  private batch: LogRecord[] = [];
  private line = 0;
  private itemLines?: ItemLines;
  private itemDepth = 0;
  private readonly maxDepth = limits.nesting();

  private readonly sink: RecordSink;

  constructor(
    readonly file: string,
    private previousKey: string,
    private readonly earliest: Map<string, string>,
    private readonly hasher?: SecretHasher,
  ) {
    this.sink = {
      file,
      line: () => this.line,
      checkDepth: (value) => this.checkDepth(value),
      keep: (draft) => this.keep(draft),
      skip: (reason) => this.skip(reason),
      damaged: (problem) => this.damaged(this.line, problem),
      warn: (warning) => this.warn(this.line, warning),
      recognise: (source, time) => this.recognise(source, time),
      heartbeat: (time, kinds) => this.heartbeat(time, kinds),
      isEarliest: (identity, time) => this.isEarliest(identity, time ?? ''),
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
  }

  private keep(draft: Draft): void {
    this.checkDepth(draft.body);
    const record = seal(draft, { file: this.file, line: this.line, previousKey: this.previousKey }, this.hasher);
    this.previousKey = record.head.key;
    this.tally.records++;
    this.batch.push(record);
    if (draft.time !== undefined || draft.source === 'manifests') return;
    for (const time of timesInside(draft.body)) {
      addObservation(this.tally, time);
      if (draft.source === 'watch') addSignOfLife(this.tally, { file: this.file }, time);
    }
  }

  private heartbeat(time: string | undefined, kinds: string[]): void {
    const streams = kinds.length > 0 ? kinds.map((kind) => ({ kind })) : [{ file: this.file }];
    for (const stream of streams) addSignOfLife(this.tally, stream, time);
  }

  private skip(reason: SkipReason): void {
    this.tally.records++;
    countSkipped(this.tally.skipped, reason);
  }

  private recognise(source: Source, time?: string): void {
    if (!this.tally.sources.includes(source)) this.tally.sources.push(source);
    addTime(this.tally, time);
  }

  private isEarliest(identity: string, time: string): boolean {
    const known = this.earliest.get(identity);
    if (known !== undefined && known <= time) return false;
    if (this.earliest.size < MAX_REMEMBERED_OBJECTS) this.earliest.set(identity, time);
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
