// What the server and its children say to each other about stored records.
import type { RecordHead, Tally } from '#events';
import { InputError } from '#limits';
import { type PackedBlock, unpackHeads } from './block-codec.js';

/** A log as it was at one moment. Later appends and trims do not change what it holds. */
export interface Prefix {
  logId: string;
  generation: number;
  revision: number;
  records: number;
  /** Of an upload that is not published yet: the one segment that the log will be. */
  draftId?: string;
}

/** All that a history is made of. */
export interface Snapshot extends Prefix {
  version: number;
  tally: Tally;
}

export interface BlockAddress {
  segmentId: string;
  number: number;
}

/** A block's place in the order of its log. */
export interface BlockCursor {
  revision: number;
  number: number;
}

export interface BlockHeads<Heads = Uint8Array> extends BlockAddress, BlockCursor {
  heads: Heads;
}

/** Blocks for a segment that is not yet published. Those numbered from 0 create it. */
export interface Staging {
  segmentId: string;
  firstNumber: number;
  blocks: PackedBlock[];
}

/** A segment that is ready to publish. Its `blocks` are those that are not stored yet, which for a small one is all. */
export interface Draft extends Staging {
  records: number;
}

/** One row of a log's `KeyIndex`. */
export interface KeyBucket {
  number: number;
  entries: Uint8Array;
}

/** How a child reads blocks. Only the server talks to the database. */
export interface BlockSource {
  /** The next page, in order. Empty at the end. */
  heads(of: Prefix | Pick<Prefix, 'draftId' | 'revision'>, after?: BlockCursor): Promise<BlockHeads[]>;
  /** In the order asked. */
  bodies(addresses: BlockAddress[]): Promise<Uint8Array[]>;
}

export async function* blocksOf(
  source: BlockSource,
  of: Parameters<BlockSource['heads']>[0],
  after?: BlockCursor,
): AsyncGenerator<BlockHeads<RecordHead[]>> {
  for (let page = await source.heads(of, after); page.length > 0; page = await source.heads(of, after)) {
    for (const block of page) {
      after = { revision: block.revision, number: block.number };
      yield { ...block, heads: unpackHeads(block.heads) };
    }
  }
}

export function logChanged(): InputError {
  return new InputError('The log was deleted or trimmed while it was being read. If it still exists, try again.');
}
