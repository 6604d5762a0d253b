import { mkdir } from 'node:fs/promises';
import type { EntityManager } from 'typeorm';
import { InputError } from '#limits';
import { migrations } from '../../../migrations/index.js';
import { connect, type DatabaseLocation, type Driver } from './driver.js';
import { Turns } from './turns.js';

/** Services pass it on to repositories, which alone make queries with it. */
export type Transaction = EntityManager;

export class Database {
  private readonly writes = new Turns();
  private closing?: Promise<void>;

  private constructor(private readonly driver: Driver) {}

  /** Connects and brings the schema up to date. */
  static async open(location: DatabaseLocation): Promise<Database> {
    let driver: Driver | undefined;
    try {
      await mkdir(location.dataFolder, { recursive: true, mode: 0o700 });
      driver = await connect(location);
      await driver.migrate();
      const applied = await driver.reader.query<{ name: string }[]>('SELECT name FROM migrations');
      if (applied.length > migrations.length) throw new Error('a newer version of Relist has changed its schema');
      return new Database(driver);
    } catch (error) {
      await driver?.close();
      const where = location.databaseUrl ? 'at RELIST_DATABASE_URL' : `in ${location.dataFolder}`;
      const { message, code } = error as NodeJS.ErrnoException;
      throw new InputError(`Cannot open the database ${where}: ${message || code}.`);
    }
  }

  get dialect(): Driver['dialect'] {
    return this.driver.dialect;
  }

  /** Sees only what is committed. */
  get read(): EntityManager {
    return this.driver.reader.manager;
  }

  /**
   * Runs `work` as one transaction, durable when this resolves. A process's writes take turns, so `work` must be
   * short, and must not call `write`.
   */
  write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.writes.take(() => this.driver.transaction(work));
  }

  /** Resolves once the writes that were asked for so far are over. */
  idle(): Promise<void> {
    return this.writes.take(async () => {});
  }

  /** Gives the space of SQLite's journal, and of vacuumed pages, back to the file system. */
  checkpoint(): Promise<void> {
    return this.writes.take(() => this.driver.checkpoint());
  }

  answers(): Promise<boolean> {
    return this.read.query('SELECT 1 FROM migrations').then(
      () => true,
      () => false,
    );
  }

  close(): Promise<void> {
    return (this.closing ??= this.writes.take(() => this.driver.close()));
  }
}
