import type { RecordHead, RecordStore } from '#events';
import { unpackBodies } from '../store/block-codec.js';
import type { BlockAddress, BlockCursor, BlockHeads, BlockSource } from '../store/blocks.js';
import { CompactHeads } from './compact-heads.js';

const BLOCKS_PER_QUERY = 100;

interface BlockPlace extends BlockAddress, BlockCursor {
  /** The position of its first record. */
  first: number;
}

/** Records by position: the heads in memory, and where in the database each body is. */
export class StoredRecords {
  readonly heads = new CompactHeads();
  private readonly blocks: BlockPlace[] = [];

  constructor(private readonly source: BlockSource) {}

  get lastBlock(): BlockCursor | undefined {
    return this.blocks.at(-1);
  }

  add({ heads, ...place }: BlockHeads<RecordHead[]>): void {
    this.blocks.push({ ...place, first: this.heads.length });
    for (const head of heads) this.heads.push(head);
  }

  private blockOf(position: number): BlockPlace {
    let [low, high] = [0, this.blocks.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (this.blocks[middle]!.first <= position) low = middle;
      else high = middle - 1;
    }
    return this.blocks[low]!;
  }

  private async bodies(positions: number[]): Promise<(string | undefined)[]> {
    const wanted = new Map<BlockPlace, number[]>();
    positions.forEach((position, i) => {
      const block = this.blockOf(position);
      if (!wanted.get(block)?.push(i)) wanted.set(block, [i]);
    });
    const blocks = [...wanted.keys()];
    const bodies = new Array<string | undefined>(positions.length);
    const readFrom = async (start: number): Promise<void> => {
      const group = blocks.slice(start, start + BLOCKS_PER_QUERY);
      const packed = await this.source.bodies(group.map(({ segmentId, number }) => ({ segmentId, number })));
      group.forEach((block, i) => {
        const bodyAt = unpackBodies(packed[i]!);
        for (const index of wanted.get(block)!) bodies[index] = bodyAt(positions[index]! - block.first);
      });
    };
    // The database finds one group while this process unpacks another.
    const groups = Math.ceil(blocks.length / BLOCKS_PER_QUERY);
    await Promise.all(Array.from({ length: groups }, (_, group) => readFrom(group * BLOCKS_PER_QUERY)));
    return bodies;
  }

  /** The first `count` records, whatever is added later. */
  prefix(count: number): RecordStore {
    return { heads: () => this.heads.prefix(count), bodies: (positions) => this.bodies(positions) };
  }
}
