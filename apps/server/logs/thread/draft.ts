import type { LogRecord } from '#events';
import type { Remote } from '#processes';
import { newId } from '../../database/ids.js';
import { charactersOf, isBlockFull, pack, sizeOf, unpackHeads } from '../store/block-codec.js';
import type { Staging } from '../store/segments.js';
import type { Finished, Host } from './host.js';
import { StoredRecords } from './stored-records.js';

const BLOCKS_PER_WRITE = 200;
const BYTES_PER_WRITE = 2 ** 20;

/** A segment being filled. A small one is written only when it is published, in a single transaction. */
export class Draft {
  readonly stored: StoredRecords;
  private open: LogRecord[] = [];
  private openBytes = 0;
  private openHeadCharacters = 0;
  private unwritten: Staging = { segmentId: newId(), firstNumber: 0, blocks: [] };
  private writing: Promise<void> = Promise.resolve();

  constructor(private readonly host: Remote<Host>) {
    this.stored = new StoredRecords(host.bodies);
  }

  /** A new draft of some of `source`'s records. */
  static async copy(host: Remote<Host>, source: StoredRecords, positions: number[]): Promise<Draft> {
    const draft = new Draft(host);
    for await (const records of source.records(positions)) await draft.add(records);
    return draft;
  }

  async add(records: LogRecord[]): Promise<void> {
    for (const record of records) {
      this.open.push(record);
      this.openBytes += record.body?.length ?? 0;
      this.openHeadCharacters += charactersOf(record.head);
      if (!isBlockFull(this.open.length, this.openBytes, this.openHeadCharacters)) continue;
      this.closeBlock();
      const { blocks } = this.unwritten;
      if (blocks.length >= BLOCKS_PER_WRITE || sizeOf(blocks) >= BYTES_PER_WRITE) await this.startWrite();
    }
  }

  /** Writes everything, so that `stored` can read it back. */
  async flush(): Promise<void> {
    this.closeBlock();
    if (this.unwritten.blocks.length > 0) await this.startWrite();
    await this.writing;
  }

  async finish(): Promise<Finished> {
    this.closeBlock();
    await this.writing;
    return { rest: this.unwritten, records: this.stored.heads.length };
  }

  private closeBlock(): void {
    if (this.open.length === 0) return;
    const place = { segmentId: this.unwritten.segmentId, number: this.stored.blocks.length, revision: 0 };
    const block = pack(this.open);
    // As a restart would read them. The parser's own heads also hold on to the strings that theirs were cut from.
    this.stored.add(place, unpackHeads(block.heads));
    this.unwritten.blocks.push(block);
    this.open = [];
    this.openBytes = this.openHeadCharacters = 0;
  }

  /** One write runs while the next blocks are made. Its failure is thrown by whatever waits for it next. */
  private async startWrite(): Promise<void> {
    await this.writing;
    this.writing = this.host.stage(this.unwritten);
    this.writing.catch(() => {});
    this.unwritten = { segmentId: this.unwritten.segmentId, firstNumber: this.stored.blocks.length, blocks: [] };
  }
}
