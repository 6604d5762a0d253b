import type { LogRecord, RecordHead, RecordStore } from '#events';
import type { Remote } from '#processes';
import { unpackBodies, unpackHeads } from '../store/block-codec.js';
import type { Prefix } from '../store/prefix.js';
import type { BlockAddress, BlockHeads } from '../store/segments.js';
import type { Host } from './host.js';

const BLOCKS_PER_QUERY = 100;
const RECORDS_PER_PAGE = 500;
/** One copy of each of their values is kept, as heads are most of a log's memory. */
const REPEATED_FIELDS = [
  'file',
  'apiVersion',
  'kind',
  'plural',
  'namespace',
  'name',
  'actor',
  'manager',
  'uid',
  'createdAt',
] as const;

export interface BlockPlace extends BlockAddress {
  revision: number;
  /** The position of its first record. */
  first: number;
}

/** The blocks of a prefix that come after `after`, with their heads unpacked. */
export async function* blocksOf(
  host: Remote<Host>,
  prefix: Prefix,
  after?: { revision: number; number: number },
): AsyncGenerator<Omit<BlockHeads, 'heads'> & { heads: RecordHead[] }> {
  for (let page = await host.heads(prefix, after); page.length > 0; page = await host.heads(prefix, after))
    for (const block of page) {
      after = { revision: block.revision, number: block.number };
      yield { ...block, heads: unpackHeads(block.heads) };
    }
}

/** Records by position: the heads in memory, and where in the database each body is. */
export class StoredRecords {
  readonly heads: RecordHead[] = [];
  readonly blocks: BlockPlace[] = [];
  private readonly texts = new Map<string, string>();

  constructor(private readonly fetch: (addresses: BlockAddress[]) => Promise<Uint8Array[]>) {}

  add(place: Omit<BlockPlace, 'first'>, heads: RecordHead[]): void {
    this.blocks.push({ ...place, first: this.heads.length });
    for (const head of heads) this.heads.push(this.withSharedText(head));
  }

  private withSharedText(head: RecordHead): RecordHead {
    for (const field of REPEATED_FIELDS) {
      const text = head[field];
      if (text === undefined) continue;
      const shared = this.texts.get(text);
      if (shared === undefined) this.texts.set(text, text);
      else head[field] = shared;
    }
    return head;
  }

  blockOf(position: number): BlockPlace {
    let [low, high] = [0, this.blocks.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (this.blocks[middle]!.first <= position) low = middle;
      else high = middle - 1;
    }
    return this.blocks[low]!;
  }

  async bodies(positions: number[]): Promise<(string | undefined)[]> {
    const wanted = new Map<BlockPlace, number[]>();
    positions.forEach((position, i) => {
      const block = this.blockOf(position);
      if (!wanted.get(block)?.push(i)) wanted.set(block, [i]);
    });
    const blocks = [...wanted.keys()];
    const bodies = new Array<string | undefined>(positions.length);
    const readFrom = async (start: number): Promise<void> => {
      const group = blocks.slice(start, start + BLOCKS_PER_QUERY);
      const packed = await this.fetch(group.map(({ segmentId, number }) => ({ segmentId, number })));
      group.forEach((block, i) => {
        const bodyAt = unpackBodies(packed[i]!);
        for (const index of wanted.get(block)!) bodies[index] = bodyAt(positions[index]! - block.first);
      });
    };
    // The database finds one group while this thread unpacks another.
    const groups = Math.ceil(blocks.length / BLOCKS_PER_QUERY);
    await Promise.all(Array.from({ length: groups }, (_, group) => readFrom(group * BLOCKS_PER_QUERY)));
    return bodies;
  }

  async *records(positions: number[]): AsyncGenerator<LogRecord[]> {
    for (let start = 0; start < positions.length; start += RECORDS_PER_PAGE) {
      const page = positions.slice(start, start + RECORDS_PER_PAGE);
      const bodies = await this.bodies(page);
      yield page.map((position, i) => ({ head: this.heads[position]!, body: bodies[i] }));
    }
  }

  /** The first `count` records, whatever is added later. */
  prefix(count: number): RecordStore {
    const { heads } = this;
    return {
      async *heads() {
        for (let start = 0; start < count; start += RECORDS_PER_PAGE)
          yield heads.slice(start, Math.min(count, start + RECORDS_PER_PAGE));
      },
      bodies: (positions) => this.bodies(positions),
    };
  }
}
