import { statfs } from 'node:fs/promises';
import { Injectable } from '@nestjs/common';
import { type EntityManager, IsNull } from 'typeorm';
import { ServerConfig } from '../../config.js';
import { Database } from '../../database/database.js';
import { Problem } from '../../http/problem.js';
import { type PackedBlock, sizeOf } from './block-codec.js';
import { logChanged, type Prefix } from './prefix.js';
import { Segment } from './segment.entity.js';

export interface BlockAddress {
  segmentId: string;
  number: number;
}

export interface BlockHeads extends BlockAddress {
  revision: number;
  heads: Uint8Array;
}

/** Blocks for a segment that is not yet published. Those numbered from 0 create it. */
export interface Staging {
  segmentId: string;
  firstNumber: number;
  blocks: PackedBlock[];
}

const HEADS_PAGE_BLOCKS = 200;
const UNUSED_SEGMENT_MS = 60 * 60_000;
const RESERVE_BYTES = 64 * 2 ** 20;

export function inAnHour(): string {
  return new Date(Date.now() + UNUSED_SEGMENT_MS).toISOString();
}

const bufferOf = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
const abandoned = (): Problem => new Problem(503, 'The server gave up on this upload before it ended. Send it again.');

/** Moves blocks in and out of the database as they are. Only the log threads look inside them. */
@Injectable()
export class Segments {
  constructor(
    private readonly database: Database,
    private readonly config: ServerConfig,
  ) {}

  /** SQLite needs room even to delete, so logs stop short of filling the disk. */
  private async requireSpace(blocks: PackedBlock[]): Promise<void> {
    if (this.database.dialect !== 'sqlite' || blocks.length === 0) return;
    const disk = await statfs(this.config.dataFolder);
    const reserveBytes = Math.min(RESERVE_BYTES, (disk.blocks * disk.bsize) / 4);
    if (disk.blocks > 0 && disk.bavail * disk.bsize < 2 * sizeOf(blocks) + reserveBytes)
      throw Object.assign(new Error('The data folder has too little free space.'), { code: 'ENOSPC' });
  }

  async stage(manager: EntityManager, { segmentId, firstNumber, blocks }: Staging): Promise<void> {
    await this.requireSpace(blocks);
    if (firstNumber === 0) {
      const blank = { discarded: false, revision: 0, records: 0, addedIn: 0 };
      await manager.insert(Segment, { id: segmentId, ...blank, expiresAt: inAnHour() });
    } else await this.update(manager, segmentId, { expiresAt: inAnHour() });
    if (blocks.length === 0) return;
    const rows = blocks.map(({ heads, bodies }, i) => [segmentId, firstNumber + i, bufferOf(heads), bufferOf(bodies)]);
    const values = rows.map((row, i) => `(${row.map((_, j) => `$${i * row.length + j + 1}`).join()})`);
    await manager.query(`INSERT INTO log_blocks VALUES ${values.join()}`, rows.flat());
  }

  /** Stores the segment's last blocks, and makes it part of a log. */
  async publish(
    manager: EntityManager,
    rest: Staging,
    place: Pick<Segment, 'logId' | 'revision' | 'records' | 'addedIn'>,
  ): Promise<void> {
    await this.stage(manager, rest);
    await this.update(manager, rest.segmentId, { ...place, expiresAt: null });
  }

  private async update(manager: EntityManager, id: string, change: Partial<Segment>): Promise<void> {
    const { affected } = await manager.update(Segment, { id, discarded: false, logId: IsNull() }, change);
    if (affected !== 1) throw abandoned();
  }

  /** A page of the prefix's blocks, in order. */
  heads(prefix: Prefix, after = { revision: 0, number: -1 }): Promise<BlockHeads[]> {
    // Without the upper bound on the number, each page would sort all the rest of a large segment.
    const start = 'CASE WHEN s.revision = $4 THEN $5 ELSE -1 END';
    return this.database.read.query(
      `SELECT b."segmentId", b.number, s.revision, b.heads
       FROM log_segments s JOIN log_blocks b ON b."segmentId" = s.id
       WHERE s."logId" = $1 AND s."addedIn" <= $2 AND (s."retiredIn" IS NULL OR s."retiredIn" > $2)
         AND s.revision <= $3 AND s.revision >= $4 AND b.number > ${start} AND b.number <= ${start} + ${HEADS_PAGE_BLOCKS}
       ORDER BY s.revision, b.number LIMIT ${HEADS_PAGE_BLOCKS}`,
      [prefix.logId, prefix.generation, prefix.revision, after.revision, after.number],
    );
  }

  /** In the order asked. */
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
}
