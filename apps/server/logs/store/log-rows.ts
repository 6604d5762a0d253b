import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.js';
import { notFound, Problem } from '../../http/problem.js';
import type { Snapshot } from '../thread/log-index.js';
import { Log } from './log.entity.js';
import type { Prefix } from './prefix.js';

const HEAD = ['id', 'name', 'live', 'keepSecrets', 'createdAt', 'updatedAt', 'revision', 'trimmedBefore'] as const;

export type LogHead = Pick<Log, (typeof HEAD)[number]>;

export function headOf(log: Log): LogHead {
  return Object.fromEntries(HEAD.map((column) => [column, log[column]])) as LogHead;
}

/** The name in a reference of the form `name:NAME`. */
export function nameIn(reference: string): string | undefined {
  return reference.startsWith('name:') ? reference.slice('name:'.length) : undefined;
}

@Injectable()
export class LogRows {
  constructor(private readonly database: Database) {}

  /** Loads only the columns named, as a summary can be large. */
  async find<Column extends keyof Log>(id: string, columns?: readonly Column[]): Promise<Pick<Log, Column>> {
    const log = await this.database.read.findOne(Log, { where: { id }, select: columns && ['id', ...columns] });
    if (!log) throw notFound('log', id);
    return log;
  }

  /** Of the newest log that matches. */
  async idWhere(where: Pick<Log, 'name'> | { creationKey: string }): Promise<string | undefined> {
    const order = { createdAt: 'DESC', id: 'DESC' } as const;
    return (await this.database.read.findOne(Log, { select: { id: true, createdAt: true }, where, order }))?.id;
  }

  /** A reference is an id, or `name:NAME` for the newest log of that name. */
  async idOf(reference: string): Promise<string> {
    const name = nameIn(reference);
    if (name === undefined) return reference;
    const id = await this.idWhere({ name });
    if (id === undefined) throw new Problem(404, `There is no log with the name ${JSON.stringify(name)}.`);
    return id;
  }

  head(id: string): Promise<LogHead> {
    return this.find(id, HEAD);
  }

  heads(): Promise<LogHead[]> {
    return this.database.read.find(Log, { select: [...HEAD], order: { createdAt: 'DESC', id: 'DESC' } });
  }

  async prefix(logId: string): Promise<Prefix> {
    const { generation, revision, records } = await this.find(logId, ['generation', 'revision', 'records']);
    return { logId, generation, revision, records };
  }

  /** The log as it is now, or as it was at an earlier revision. */
  async snapshot(logId: string, at?: number): Promise<Snapshot> {
    const log = await this.find(logId, ['generation', 'revision', 'records', 'version', 'tally']);
    const { generation, version, tally } = log;
    const revision = Math.min(at ?? Infinity, log.revision);
    if (revision < log.revision && revision > 0) await this.requireRevision(logId, generation, revision);
    const records = revision === 0 ? 0 : log.records - (log.revision - revision);
    return { logId, generation, revision, records, version, tally };
  }

  private async requireRevision(logId: string, generation: number, revision: number): Promise<void> {
    const found = await this.database.read.query<unknown[]>(
      `SELECT 1 FROM log_segments
       WHERE "logId" = $1 AND "addedIn" <= $2 AND ("retiredIn" IS NULL OR "retiredIn" > $2) AND revision = $3`,
      [logId, generation, revision],
    );
    if (found.length === 0) throw new Problem(409, `The log has been trimmed since its revision ${revision}.`);
  }
}
