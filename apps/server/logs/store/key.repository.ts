import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Database } from '../../database/database.js';
import { insertRows, placeholders, ROWS_PER_STATEMENT } from '../../database/rows.js';
import type { KeyBucket } from './blocks.js';

/** The rows of each log's `KeyIndex`. */
@Injectable()
export class KeyRepository {
  constructor(private readonly database: Database) {}

  /** Those of these buckets that hold anything. */
  async find(logId: string, numbers: number[]): Promise<KeyBucket[]> {
    const buckets: KeyBucket[] = [];
    for (let start = 0; start < numbers.length; start += ROWS_PER_STATEMENT) {
      const some = numbers.slice(start, start + ROWS_PER_STATEMENT);
      const sql = `SELECT number, entries FROM log_keys WHERE "logId" = $1 AND number IN (${placeholders(some.length, 2)})`;
      buckets.push(...(await this.database.read.query<KeyBucket[]>(sql, [logId, ...some])));
    }
    return buckets;
  }

  save(manager: EntityManager, logId: string, buckets: KeyBucket[]): Promise<void> {
    return insertRows(
      manager,
      buckets.map(({ number, entries }) => [logId, number, entries]),
      (values) =>
        `INSERT INTO log_keys VALUES ${values} ON CONFLICT ("logId", number) DO UPDATE SET entries = excluded.entries`,
    );
  }

  async remove(manager: EntityManager, logId: string): Promise<void> {
    await manager.query('DELETE FROM log_keys WHERE "logId" = $1', [logId]);
  }
}
