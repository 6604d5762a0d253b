import type { LogRecord } from '#events';
import { charactersOf, isBlockFull, pack, sizeOf } from '../store/block-codec.js';
import type { Draft, Staging } from '../store/blocks.js';

const BLOCKS_PER_WRITE = 200;
const BYTES_PER_WRITE = 2 ** 20;

/** Packs records into a segment's blocks, and keeps none that it has had stored. */
export class DraftBuilder {
  private records = 0;
  private open: LogRecord[] = [];
  private openBytes = 0;
  private openHeadCharacters = 0;
  private unwritten: Staging;
  private writing: Promise<void> = Promise.resolve();

  constructor(
    segmentId: string,
    private readonly stage: (staging: Staging) => Promise<void>,
  ) {
    this.unwritten = { segmentId, firstNumber: 0, blocks: [] };
  }

  async add(records: LogRecord[]): Promise<void> {
    for (const record of records) {
      this.records++;
      this.open.push(record);
      this.openBytes += record.body?.length ?? 0;
      this.openHeadCharacters += charactersOf(record.head);
      if (!isBlockFull(this.open.length, this.openBytes, this.openHeadCharacters)) continue;
      this.closeBlock();
      const { blocks } = this.unwritten;
      if (blocks.length >= BLOCKS_PER_WRITE || sizeOf(blocks) >= BYTES_PER_WRITE) await this.startWrite();
    }
  }

  async finish(): Promise<Draft> {
    this.closeBlock();
    await this.writing;
    return { ...this.unwritten, records: this.records };
  }

  private closeBlock(): void {
    if (this.open.length === 0) return;
    this.unwritten.blocks.push(pack(this.open));
    this.open = [];
    this.openBytes = 0;
    this.openHeadCharacters = 0;
  }

  /** One write runs while the next blocks are made. Its failure is thrown by whatever waits for it next. */
  private async startWrite(): Promise<void> {
    await this.writing;
    const { segmentId, firstNumber, blocks } = this.unwritten;
    this.writing = this.stage(this.unwritten);
    this.writing.catch(() => {});
    this.unwritten = { segmentId, firstNumber: firstNumber + blocks.length, blocks: [] };
  }
}
