// The child process that parses and packs records. It works on many uploads at once, and holds little of each.
import { countDuplicates, Ingest, type RecordHead } from '#events';
import { connectToParent, type Remote } from '#processes';
import { unpackBodies, unpackHeads } from '../store/block-codec.js';
import { type BlockHeads, blocksOf, type Draft, logChanged, type Prefix } from '../store/blocks.js';
import { DraftBuilder } from './draft-builder.js';
import { KeyIndex } from './key-index.js';
import { filesOf } from './pieces.js';
import type { Keyed, KeysSoFar, Piece, Reading, Received, ServerSide, WriterSide } from './protocol.js';

interface Block {
  heads: RecordHead[];
  bodies(): Promise<Uint8Array>;
}

async function receive(segmentId: string, first: Piece, reading: Reading): Promise<Received> {
  const ingest = new Ingest(reading);
  const builder = new DraftBuilder(segmentId, server.stage);
  const keys = new KeyIndex();
  let duplicates = 0;
  for await (const { name, bytes } of filesOf(first, () => server.nextPiece(segmentId))) {
    for await (const batch of ingest.read(bytes, name)) {
      const fresh = batch.filter(({ head }) => keys.add(head));
      duplicates += batch.length - fresh.length;
      await builder.add(fresh);
    }
  }
  // A batch may well hold nothing of the chosen cluster. It is checked together with the log that it joins.
  if (!reading.isAppend) ingest.finish();
  countDuplicates(ingest.tally, duplicates);
  const kubernetesEvents = ingest.takeKubernetesEvents();
  return { draft: await builder.finish(), keys: keys.changed(), tally: ingest.tally, kubernetesEvents };
}

async function withoutKnown(segmentId: string, draft: Draft, logId: string): Promise<Keyed> {
  const keys = new KeyIndex();
  const fresh: number[] = [];
  let position = 0;
  for await (const { heads } of blocksOfDraft(draft)) {
    await keys.loadFor(heads, (numbers) => server.keys(logId, numbers));
    for (const head of heads) {
      if (!keys.makesNeedless(head) && keys.add(head)) fresh.push(position);
      position++;
    }
  }
  const isAllFresh = fresh.length === draft.records;
  return { draft: isAllFresh ? draft : await copyFrom(blocksOfDraft(draft), fresh, segmentId), keys: keys.changed() };
}

async function keysOf(prefix: Prefix, earlier?: KeysSoFar): Promise<KeysSoFar> {
  const keys = new KeyIndex();
  const start = earlier?.generation === prefix.generation ? earlier : undefined;
  keys.restore(start?.keys ?? [], true);
  let through = start?.through;
  for await (const { revision, number, heads } of blocksOf(server, prefix, through)) {
    for (const head of heads) keys.add(head);
    through = { revision, number };
  }
  return { generation: prefix.generation, through, keys: keys.changed() };
}

async function* withBodies(blocks: AsyncIterable<BlockHeads<RecordHead[]>>): AsyncGenerator<Block> {
  for await (const { segmentId, number, heads } of blocks)
    yield { heads, bodies: async () => (await server.bodies([{ segmentId, number }]))[0]! };
}

async function* blocksOfDraft({ segmentId, firstNumber, blocks }: Draft): AsyncGenerator<Block> {
  if (firstNumber > 0) yield* withBodies(blocksOf(server, { draftId: segmentId, revision: 0 }));
  for (const { heads, bodies } of blocks) yield { heads: unpackHeads(heads), bodies: async () => bodies };
}

async function copyFrom(blocks: AsyncIterable<Block>, positions: ArrayLike<number>, segmentId: string): Promise<Draft> {
  const builder = new DraftBuilder(segmentId, server.stage);
  let copied = 0;
  let blockStart = 0;
  for await (const { heads, bodies } of blocks) {
    if (copied === positions.length) break;
    const indexes: number[] = [];
    for (; (positions[copied] ?? Infinity) < blockStart + heads.length; copied++)
      indexes.push(positions[copied]! - blockStart);
    blockStart += heads.length;
    if (indexes.length === 0) continue;
    const bodyAt = unpackBodies(await bodies());
    await builder.add(indexes.map((index) => ({ head: heads[index]!, body: bodyAt(index) })));
  }
  if (copied < positions.length) throw logChanged();
  return builder.finish();
}

const server: Remote<ServerSide> = connectToParent<ServerSide, WriterSide>({
  receive,
  withoutKnown,
  keysOf,
  copy: (segmentId, prefix, positions) => copyFrom(withBodies(blocksOf(server, prefix)), positions, segmentId),
  residentMb: () => process.memoryUsage.rss() / 2 ** 20,
});
