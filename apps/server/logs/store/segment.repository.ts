import { statfs } from 'node:fs/promises';
import { Injectable } from '@nestjs/common';
import { type EntityManager, type FindOptionsWhere, In, IsNull, LessThan, LessThanOrEqual } from 'typeorm';
import { isoTime } from '../../background/time.js';
import { ServerConfig } from '../../config.js';
import { Database } from '../../database/database.js';
import { insertRows, placeholders, ROWS_PER_STATEMENT } from '../../database/rows.js';
import { Problem } from '../../http/problem.js';
import { type PackedBlock, sizeOf } from './block-codec.js';
import type { BlockAddress, BlockCursor, BlockHeads, BlockSource, Draft, Prefix, Staging } from './blocks.js';
import { logChanged } from './blocks.js';
import { Segment } from './segment.entity.js';

const HEADS_PAGE_BLOCKS = 200;
const UNUSED_SEGMENT_MS = 60 * 60_000;
const RESERVE_BYTES = 64 * 2 ** 20;
const START: BlockCursor = { revision: 0, number: -1 };

/** The segments `s` of the log $1 in its generation $2. */
const IN_GENERATION = 's."logId" = $1 AND s."addedIn" <= $2 AND (s."retiredIn" IS NULL OR s."retiredIn" > $2)';

/** Segments and their blocks, which go in and out as they are. Only the server's children look inside them. */
@Injectable()
export class SegmentRepository implements BlockSource {
  constructor(
    private readonly database: Database,
    private readonly config: ServerConfig,
  ) {}

  async heads(of: Parameters<BlockSource['heads']>[0], after = START): Promise<BlockHeads[]> {
    if (of.draftId !== undefined) {
      const rows = await this.database.read.query<Omit<BlockHeads, 'revision'>[]>(
        `SELECT "segmentId", number, heads FROM log_blocks WHERE "segmentId" = $1 AND number > $2
         ORDER BY number LIMIT ${HEADS_PAGE_BLOCKS}`,
        [of.draftId, after.number],
      );
      return rows.map((row) => ({ ...row, revision: of.revision }));
    }
    const { logId, generation, revision } = of as Prefix;
    // Without the upper bound on the number, each page would sort all the rest of a large segment.
    const start = 'CASE WHEN s.revision = $4 THEN $5 ELSE -1 END';
    return this.database.read.query(
      `SELECT b."segmentId", b.number, s.revision, b.heads
       FROM log_segments s JOIN log_blocks b ON b."segmentId" = s.id
       WHERE ${IN_GENERATION} AND s.revision <= $3 AND s.revision >= $4
         AND b.number > ${start} AND b.number <= ${start} + ${HEADS_PAGE_BLOCKS}
       ORDER BY s.revision, b.number LIMIT ${HEADS_PAGE_BLOCKS}`,
      [logId, generation, revision, after.revision, after.number],
    );
  }

  async bodies(addresses: BlockAddress[]): Promise<Uint8Array[]> {
    const tests = addresses.map((_, i) => `("segmentId" = $${2 * i + 1} AND number = $${2 * i + 2})`);
    const rows = await this.database.read.query<(BlockAddress & { bodies: Uint8Array })[]>(
      `SELECT "segmentId", number, bodies FROM log_blocks WHERE ${tests.join(' OR ')}`,
      addresses.flatMap(({ segmentId, number }) => [segmentId, number]),
    );
    const found = new Map(rows.map((row) => [`${row.segmentId}/${row.number}`, row.bodies]));
    if (found.size < addresses.length) throw logChanged();
    return addresses.map(({ segmentId, number }) => found.get(`${segmentId}/${number}`)!);
  }

  /** Whether a segment of that generation ends at that revision. */
  async hasRevision({ logId, generation, revision }: Omit<Prefix, 'records'>): Promise<boolean> {
    const sql = `SELECT 1 FROM log_segments s WHERE ${IN_GENERATION} AND s.revision = $3`;
    return (await this.database.read.query<unknown[]>(sql, [logId, generation, revision])).length > 0;
  }

  /** The shortest prefix that holds the record at `position`. */
  async prefixThrough({ logId, generation }: Prefix, position: number): Promise<Prefix> {
    const [found] = await this.database.read.query<{ revision: number; through: number | string }[]>(
      `SELECT revision, through FROM (
         SELECT s.revision, SUM(s.records) OVER (ORDER BY s.revision) AS through FROM log_segments s WHERE ${IN_GENERATION}
       ) sums WHERE through > $3 ORDER BY revision LIMIT 1`,
      [logId, generation, position],
    );
    if (!found) throw logChanged();
    return { logId, generation, revision: found.revision, records: Number(found.through) };
  }

  /** Stores blocks where no log shows them, in a transaction of their own. */
  stage(staging: Staging): Promise<void> {
    return this.database.write((manager) => this.addBlocks(manager, staging));
  }

  /** Stores the draft's last blocks, and makes it part of a log. */
  async publish(
    manager: EntityManager,
    draft: Draft,
    place: Pick<Segment, 'logId' | 'revision' | 'addedIn'>,
  ): Promise<void> {
    if (draft.records === 0) return;
    await this.addBlocks(manager, draft);
    await this.updateDraft(manager, draft.segmentId, { ...place, records: draft.records, expiresAt: null });
  }

  /** Takes the prefix's segments out of the log's next generation. They stay for an hour, for whoever is reading them. */
  async retire(manager: EntityManager, { logId, generation, revision }: Prefix): Promise<void> {
    const replaced = { logId, retiredIn: IsNull(), revision: LessThanOrEqual(revision) };
    await manager.update(Segment, replaced, { retiredIn: generation + 1, expiresAt: isoTime(UNUSED_SEGMENT_MS) });
  }

  /** Leaves them to `removeSomeExpired`. */
  async discard(manager: EntityManager, where: FindOptionsWhere<Segment>): Promise<void> {
    await manager.update(Segment, where, { discarded: true, logId: null, expiresAt: new Date(0).toISOString() });
  }

  /** Those of these that no log has; with none named, every upload in progress. False if there was none. */
  async discardDrafts(ids?: string[]): Promise<boolean> {
    const drafts = { logId: IsNull(), ...(ids && { id: In(ids) }) };
    // A failed upload's last blocks may still be on their way in.
    await this.database.idle();
    if (!(await this.database.read.existsBy(Segment, drafts))) return false;
    await this.database.write((manager) => this.discard(manager, drafts));
    return true;
  }

  /** One short transaction's worth. False if there was nothing to remove. */
  async removeSomeExpired(): Promise<boolean> {
    const expired = { expiresAt: LessThan(isoTime()) };
    const ids = (await this.database.read.find(Segment, { where: expired, take: ROWS_PER_STATEMENT })).map(
      ({ id }) => id,
    );
    if (ids.length === 0) return false;
    const chosen = `id IN (${placeholders(ids.length)}) AND discarded`;
    await this.database.write(async (manager) => {
      await this.discard(manager, { id: In(ids), ...expired });
      await manager.query(
        `DELETE FROM log_blocks WHERE ("segmentId", number) IN (SELECT "segmentId", number FROM log_blocks
           WHERE "segmentId" IN (SELECT id FROM log_segments WHERE ${chosen}) LIMIT ${ROWS_PER_STATEMENT})`,
        ids,
      );
      await manager.query(
        `DELETE FROM log_segments WHERE ${chosen} AND NOT EXISTS (SELECT 1 FROM log_blocks WHERE "segmentId" = id)`,
        ids,
      );
    });
    return true;
  }

  private async addBlocks(manager: EntityManager, { segmentId, firstNumber, blocks }: Staging): Promise<void> {
    await this.requireSpace(blocks);
    const expiresAt = isoTime(UNUSED_SEGMENT_MS);
    const blank = { id: segmentId, discarded: false, revision: 0, records: 0, addedIn: 0, expiresAt };
    if (firstNumber === 0) await manager.insert(Segment, blank);
    else await this.updateDraft(manager, segmentId, { expiresAt });
    const rows = blocks.map(({ heads, bodies }, index) => [segmentId, firstNumber + index, heads, bodies]);
    await insertRows(manager, rows, (values) => `INSERT INTO log_blocks VALUES ${values}`);
  }

  private async updateDraft(manager: EntityManager, id: string, change: Partial<Segment>): Promise<void> {
    const { affected } = await manager.update(Segment, { id, discarded: false, logId: IsNull() }, change);
    if (affected !== 1) throw new Problem(503, 'The server gave up on this upload before it ended. Send it again.');
  }

  /** SQLite needs room even to delete, so logs stop short of filling the disk. */
  private async requireSpace(blocks: PackedBlock[]): Promise<void> {
    if (this.database.dialect !== 'sqlite' || blocks.length === 0) return;
    const disk = await statfs(this.config.dataFolder);
    const reserveBytes = Math.min(RESERVE_BYTES, (disk.blocks * disk.bsize) / 4);
    if (disk.blocks > 0 && disk.bavail * disk.bsize < 2 * sizeOf(blocks) + reserveBytes)
      throw Object.assign(new Error('The data folder has too little free space.'), { code: 'ENOSPC' });
  }
}
