import { join } from 'node:path';
import { DataSource, type EntityManager } from 'typeorm';
import { migrations } from '../../../migrations/index.js';
import { entities } from './entities.js';

export interface DatabaseLocation {
  dataFolder: string;
  databaseUrl?: string;
}

/** All that differs between SQLite and PostgreSQL. */
export interface Driver {
  dialect: 'sqlite' | 'postgres';
  reader: DataSource;
  transaction<T>(work: (manager: EntityManager) => Promise<T>): Promise<T>;
  migrate(): Promise<void>;
  checkpoint(): Promise<void>;
  close(): Promise<void>;
}

const MIGRATION_LOCK = 7_354_781;

export function connect({ dataFolder, databaseUrl }: DatabaseLocation): Promise<Driver> {
  return databaseUrl ? connectPostgres(databaseUrl) : connectSqlite(join(dataFolder, 'relist.sqlite'));
}

async function connectPostgres(url: string): Promise<Driver> {
  const options = { url, entities, migrations, parseInt8: true, connectTimeoutMS: 10_000, applicationName: 'relist' };
  const source = await new DataSource({ type: 'postgres', ...options }).initialize();
  return {
    dialect: 'postgres',
    reader: source,
    transaction: (work) => source.transaction(work),
    // Servers that start together take turns.
    migrate: () =>
      source.transaction(async (manager) => {
        await manager.query('SELECT pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
        await source.runMigrations();
      }),
    checkpoint: () => Promise.resolve(),
    close: () => source.destroy(),
  };
}

/** TypeORM gives a SQLite source one connection, so readers get their own and never see uncommitted rows. */
async function connectSqlite(database: string): Promise<Driver> {
  const open = (): Promise<DataSource> =>
    new DataSource({ type: 'sqlite', database, entities, migrations, busyTimeout: 30_000 }).initialize();
  const writer = await open();
  // auto_vacuum only takes effect on a new file, so it comes first. FULL syncs the journal at each commit.
  for (const pragma of ['auto_vacuum = INCREMENTAL', 'journal_mode = WAL', 'synchronous = FULL'])
    await writer.query(`PRAGMA ${pragma}`);
  await writer.query(`PRAGMA journal_size_limit = ${16 * 2 ** 20}`);
  const reader = await open();
  await reader.query('PRAGMA query_only = ON');
  return {
    dialect: 'sqlite',
    reader,
    // TypeORM's own BEGIN is deferred, which fails at once if another process wrote first, and it loses count of its
    // transactions when SQLite rolls one back by itself, as on a full disk.
    async transaction(work) {
      const runner = writer.createQueryRunner();
      await runner.query('BEGIN IMMEDIATE');
      Object.assign(runner, { isTransactionActive: true, transactionDepth: 1 });
      try {
        const result = await work(runner.manager);
        await runner.query('COMMIT');
        return result;
      } catch (error) {
        await runner.query('ROLLBACK').catch(() => {});
        throw error;
      } finally {
        Object.assign(runner, { isTransactionActive: false, transactionDepth: 0 });
      }
    },
    migrate: async () => void (await writer.runMigrations()),
    checkpoint: () => writer.query('PRAGMA wal_checkpoint(TRUNCATE)'),
    async close() {
      await reader.destroy();
      await writer.destroy();
    },
  };
}
