import { randomBytes } from 'node:crypto';
import { InputError, LimitError, limits } from '#limits';
import { formatSize } from './bounds.js';
import { FileReader, type UploadState } from './file-reader.js';
import { plainFiles, type PlainFile } from './input/containers.js';
import { decode } from './input/encoding.js';
import type { Bytes } from './input/peek.js';
import { KubernetesEvents, MAX_KUBERNETES_EVENTS, type KubernetesEvent } from './kubernetes-events.js';
import { printable } from './printable.js';
import { namesOf, requireOneCluster } from './provenance.js';
import type { LogRecord } from './record.js';
import { SecretHasher } from './secrets.js';
import { SAMPLE_LENGTH, syntaxOf, TextReader } from './syntax/text-reader.js';
import { addWarning, emptyTally, addTally, type Tally } from './tally.js';
import { describeUnusable, documentation, isDocumentation, UnusableFile } from './unusable.js';

export interface IngestOptions {
  /** Random if left out. */
  secretKey?: Uint8Array | string;
  keepSecrets?: boolean;
  /** Which of the clusters in an export to read. */
  sourceCluster?: string;
  /** What earlier batches of the same log came to. */
  tally?: Tally;
  /** Counts manifests again when a file of another name repeats them, as going back to an earlier version does. */
  keyByFile?: boolean;
  onProgress?: (records: number) => void;
}

// Text from a larger chunk would be a large object to V8, which maps new pages for each.
const CHUNK_BYTES = 64 * 1024;
// A file that shows no known record in this many is something else, and need not be read to its end.
const MAX_STRANGE_RECORDS = 100_000;

/** Reads the files of one upload into records, in arrival order, holding only a batch at a time. */
export class Ingest {
  readonly tally: Tally;
  private readonly upload: UploadState;
  /** Why a file of Kubernetes Events would not do alone. */
  private onlyEvents?: UnusableFile;
  private readonly layerBytes: number[] = [];

  constructor(private readonly options: IngestOptions = {}) {
    this.tally = options.tally ? structuredClone(options.tally) : emptyTally();
    const hasher = options.keepSecrets ? undefined : new SecretHasher(options.secretKey ?? randomBytes(32));
    this.upload = {
      hasher,
      earliest: new Map(),
      sourceCluster: options.sourceCluster,
      otherClusters: [],
      kubernetesEvents: new KubernetesEvents(),
    };
  }

  /** Throws an `InputError` if the file has nothing usable or is past a limit. */
  async *read(bytes: Bytes, name: string): AsyncGenerator<LogRecord[]> {
    const damage: string[] = [];
    const unpacking = {
      warn: (warning: string) => damage.push(printable(warning)),
      count: (inner: Bytes, layer: number) => this.count(inner, layer, name),
    };
    let isUsable = false;
    let unusable: UnusableFile | undefined;
    for await (const file of plainFiles({ name, bytes, archived: false }, unpacking)) {
      try {
        if (file.archived && isDocumentation(file.name)) throw documentation(file.name);
        yield* this.readPlain(file);
        isUsable = true;
      } catch (error) {
        if (!(error instanceof UnusableFile)) throw error;
        if (file.archived) this.passOver(error);
        else unusable = error;
      }
    }
    if (!isUsable && damage.length > 0) throw new UnusableFile(name, 'is an archive that is damaged or cut short');
    if (!isUsable) throw unusable ?? new UnusableFile(name, 'is an archive with no log in it');
    for (const warning of new Set(damage)) addWarning(this.tally, warning);
  }

  /** After the last file, oldest first. */
  takeKubernetesEvents(): KubernetesEvent[] {
    const { kubernetesEvents } = this.upload;
    const kept = kubernetesEvents.oldestFirst();
    if (kubernetesEvents.dropped > 0) {
      addWarning(this.tally, `Only the latest ${MAX_KUBERNETES_EVENTS} Kubernetes Events of one upload are kept.`);
    }
    return kept;
  }

  /** After the last file. Throws an `InputError` unless the records make a log of one cluster, and of the chosen one. */
  finish(): void {
    if (this.onlyEvents && this.tally.sources.length === 0) throw this.onlyEvents;
    requireOneCluster(this.tally.clusters);
    const { sourceCluster, otherClusters } = this.upload;
    if (sourceCluster === undefined || this.tally.clusters?.some(({ path }) => path)) return;
    const chosen = `"${printable(sourceCluster)}"`;
    if (otherClusters.length > 0) {
      throw new InputError(`No record comes from the cluster ${chosen}. The log has: ${namesOf(otherClusters)}.`);
    }
    addWarning(this.tally, `The records do not say which cluster they come from, so all are taken to be ${chosen}.`);
  }

  /** Notes a file among others that is not a log. A dump's files of Events and of pod logs are only counted. */
  passOver({ finding, tally }: UnusableFile): void {
    const { 'event-or-lease': events = 0, 'pod-log': podLogLines = 0 } = tally?.skipped ?? {};
    if (tally?.records && tally.records === events + podLogLines) addTally(this.tally, tally);
    else addWarning(this.tally, `Not read: ${finding}.`);
  }

  private async *readPlain({ name, bytes }: PlainFile): AsyncGenerator<LogRecord[]> {
    const reader = new FileReader(name, this.options.keyByFile ? name : '', this.upload);
    let isValidText = true;
    const decoded = await decode(bytes, () => (isValidText = false));
    if ('seemsToBe' in decoded) throw new UnusableFile(name, `seems to be ${decoded.seemsToBe}`);
    let sample = '';
    let text: TextReader | undefined;
    const begin = async (): Promise<TextReader> => {
      const start = sample.slice(0, SAMPLE_LENGTH);
      const lineEnd = !start.includes('\n') && start.includes('\r') ? '\r' : '\n';
      const lines = new TextReader(await syntaxOf(start, reader), reader, lineEnd);
      lines.push(sample);
      return lines;
    };
    for await (const chunk of decoded.text) {
      if (text) text.push(chunk);
      else if ((sample += chunk).length >= SAMPLE_LENGTH) text = await begin();
      // At once, since bodies that wait for a fuller batch are moved to the old heap, and swell it.
      yield reader.take();
      const { damaged = 0, unrecognised = 0 } = reader.tally.skipped;
      if (!reader.isUsable && damaged + unrecognised > MAX_STRANGE_RECORDS) break;
      this.options.onProgress?.(this.tally.records + reader.tally.records);
    }
    await (text ?? (await begin())).end();
    if (!reader.isUsable) {
      const unusable = new UnusableFile(name, describeUnusable(sample, reader), reader.tally);
      if (!reader.hasKubernetesEvents) throw unusable;
      this.onlyEvents ??= unusable;
    }
    yield reader.take();
    reader.end();
    addTally(this.tally, reader.tally);
    if (isDocumentation(name)) {
      addWarning(this.tally, `${printable(name)} seems to be documentation, but its examples were read as a log.`);
    }
    if (!isValidText) {
      addWarning(
        this.tally,
        `${printable(name)} is not valid UTF-8, so some characters were replaced. Save it as UTF-8.`,
      );
    }
  }

  private async *count(bytes: Bytes, layer: number, name: string): Bytes {
    const maxBytes = limits.uploadBytes();
    for await (const chunk of bytes) {
      if ((this.layerBytes[layer] = (this.layerBytes[layer] ?? 0) + chunk.length) > maxBytes) {
        throw new LimitError(
          `${printable(name)} is past the limit of ${formatSize(maxBytes)} for one upload, after decompression. ` +
            'Split it, or raise RELIST_MAX_UPLOAD_BYTES.',
        );
      }
      for (let start = 0; start < chunk.length; start += CHUNK_BYTES) yield chunk.subarray(start, start + CHUNK_BYTES);
    }
  }
}
