import { Injectable } from '@nestjs/common';
import { type EntityManager, In, LessThan } from 'typeorm';
import { type KubernetesEvent, type LogSummary, mergeTallies, requireOneCluster, type Tally } from '#events';
import { isoTime } from '../../background/time.js';
import { Database } from '../../database/database.js';
import { type Page, pageOf } from '../../http/paging.js';
import { notFound, Problem } from '../../http/problem.js';
import { nameMatches } from '../names.js';
import type { LogsQuery } from '../schemas.js';
import type { Draft, KeyBucket, Prefix, Snapshot } from './blocks.js';
import { DeletedLog } from './deleted-log.entity.js';
import { KeyRepository } from './key.repository.js';
import { KubernetesEventRepository } from './kubernetes-event.repository.js';
import { Log } from './log.entity.js';
import { SegmentRepository } from './segment.repository.js';

const HEAD = ['id', 'name', 'live', 'keepSecrets', 'createdAt', 'updatedAt', 'revision', 'trimmedBefore'] as const;
const NEWEST_FIRST = { createdAt: 'DESC', id: 'DESC' } as const;
/** Each is a parameter of one statement. */
const MOST_MATCHES = 10_000;

export type LogHead = Pick<Log, (typeof HEAD)[number]>;

/** What an upload or an append adds to a log. */
export interface Addition {
  draft: Draft;
  /** The buckets that it changes, whole. */
  keys: KeyBucket[];
  tally: Tally;
  kubernetesEvents: KubernetesEvent[];
}

export function headOf(log: Log): LogHead {
  return Object.fromEntries(HEAD.map((column) => [column, log[column]])) as LogHead;
}

/** The name in a reference of the form `name:NAME`. */
export function nameIn(reference: string): string | undefined {
  return reference.startsWith('name:') ? reference.slice('name:'.length) : undefined;
}

/** Logs. Each change is one transaction: whole or not at all, and durable when it resolves. */
@Injectable()
export class LogRepository {
  constructor(
    private readonly database: Database,
    private readonly segments: SegmentRepository,
    private readonly keys: KeyRepository,
    private readonly kubernetesEvents: KubernetesEventRepository,
  ) {}

  /** Loads only the columns named, as a summary can be large. */
  async find<Column extends keyof Log>(id: string, columns?: readonly Column[]): Promise<Pick<Log, Column>> {
    const log = await this.database.read.findOne(Log, { where: { id }, select: columns && ['id', ...columns] });
    if (log) return log;
    const deleted = await this.database.read.findOneBy(DeletedLog, { id });
    if (!deleted) throw notFound('log', id);
    const { name, at } = deleted;
    const detail = `${notFound('log', id).message} It was ${JSON.stringify(name)}, and has been deleted.`;
    throw new Problem(404, detail, { deleted: { name, at } });
  }

  /** Those of `ids` that name no log. */
  async missing(ids: (string | null)[]): Promise<Set<string | null>> {
    const named = ids.filter((id) => id !== null);
    const found = await this.database.read.find(Log, { select: { id: true }, where: { id: In(named) } });
    const stored = new Set(found.map(({ id }) => id));
    return new Set(named.filter((id) => !stored.has(id)));
  }

  head(id: string): Promise<LogHead> {
    return this.find(id, HEAD);
  }

  /** Newest first. */
  heads(): Promise<LogHead[]> {
    return this.database.read.find(Log, { select: [...HEAD], order: NEWEST_FIRST });
  }

  async page({ name, matches, ...query }: LogsQuery): Promise<Page<Log>> {
    const rows = this.database.read.createQueryBuilder(Log, 'log').where(name === undefined ? {} : { name });
    if (matches !== undefined) {
      const matching = (await this.heads()).filter((log) => nameMatches(matches, log.name));
      rows.andWhere({ id: In(matching.slice(0, MOST_MATCHES).map(({ id }) => id)) });
    }
    return pageOf(rows, query);
  }

  /** Of the newest log that matches. */
  async idWhere(where: Pick<Log, 'name'> | { creationKey: string }): Promise<string | undefined> {
    const select = { id: true, createdAt: true };
    return (await this.database.read.findOne(Log, { select, where, order: NEWEST_FIRST }))?.id;
  }

  /** A reference is an id, or `name:NAME` for the newest log of that name. */
  async idOf(reference: string): Promise<string> {
    const name = nameIn(reference);
    if (name === undefined) return reference;
    const id = await this.idWhere({ name });
    if (id === undefined) throw new Problem(404, `There is no log with the name ${JSON.stringify(name)}.`);
    return id;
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
    const isEarlier = revision < log.revision && revision > 0;
    if (isEarlier && !(await this.segments.hasRevision({ logId, generation, revision })))
      throw new Problem(409, `The log has been trimmed since its revision ${revision}.`);
    const records = revision === 0 ? 0 : log.records - (log.revision - revision);
    return { logId, generation, revision, records, version, tally };
  }

  create(
    log: Pick<Log, 'id' | 'name' | 'live' | 'keepSecrets' | 'summary'> & { creationKey?: string },
    addition: Addition,
  ): Promise<void> {
    const { records } = addition.draft;
    const counts = { revision: records, records, generation: 0, version: 0, summaryVersion: 0 };
    const now = isoTime();
    return this.database.write(async (manager) => {
      await manager.insert(Log, {
        ...log,
        ...counts,
        tally: addition.tally,
        hasKeys: true,
        createdAt: now,
        updatedAt: now,
      });
      await this.add(manager, { logId: log.id, generation: 0, revision: 0, records: 0 }, addition);
    });
  }

  /** False, and nothing is stored, if the log is no longer `base`. */
  append(base: Prefix, addition: Addition): Promise<boolean> {
    return this.ifStill(base, async (manager, log) => {
      const tally = mergeTallies(log.tally, addition.tally);
      requireOneCluster(tally.clusters);
      const { records } = addition.draft;
      const counts = { revision: log.revision + records, records: log.records + records, version: log.version + 1 };
      await manager.update(Log, base.logId, { ...counts, tally, updatedAt: isoTime() });
      await this.add(manager, base, addition);
    });
  }

  /** False, and nothing is stored, if the log is no longer `base`. */
  replaceKeys(base: Prefix, keys: KeyBucket[]): Promise<boolean> {
    return this.ifStill(base, async (manager) => {
      await this.keys.remove(manager, base.logId);
      await this.keys.save(manager, base.logId, keys);
      await manager.update(Log, base.logId, { hasKeys: true });
    });
  }

  /** Puts `kept` in place of a prefix, and starts a generation. Nothing, if another server has trimmed the log first. */
  trim(replaced: Prefix, kept: Draft, trimmedBefore: string): Promise<void> {
    const { logId, revision } = replaced;
    return this.database.write(async (manager) => {
      const log = await this.lock(manager, logId);
      if (log.generation !== replaced.generation) return;
      const generation = log.generation + 1;
      await this.segments.retire(manager, replaced);
      await this.segments.publish(manager, kept, { logId, revision, addedIn: generation });
      const records = log.records - replaced.records + kept.records;
      await manager.update(Log, logId, { generation, version: log.version + 1, records, trimmedBefore });
    });
  }

  async saveSummary(id: string, summary: LogSummary, version: number): Promise<void> {
    await this.database.write((manager) =>
      manager.update(Log, { id, summaryVersion: LessThan(version) }, { summary, summaryVersion: version }),
    );
  }

  /** Its blocks are left to the sweeper. */
  remove(id: string): Promise<void> {
    return this.database.write(async (manager) => {
      await this.lock(manager, id);
      await this.segments.discard(manager, { logId: id });
      await this.keys.remove(manager, id);
      await this.kubernetesEvents.remove(manager, id);
      const { name } = await manager.findOneOrFail(Log, { where: { id }, select: { id: true, name: true } });
      await manager.insert(DeletedLog, { id, name, at: isoTime() });
      await manager.delete(Log, id);
    });
  }

  private async add(manager: EntityManager, base: Prefix, { draft, keys, kubernetesEvents }: Addition): Promise<void> {
    const { logId, generation, revision } = base;
    await this.segments.publish(manager, draft, { logId, revision: revision + draft.records, addedIn: generation });
    await this.keys.save(manager, logId, keys);
    await this.kubernetesEvents.save(manager, logId, kubernetesEvents);
  }

  private ifStill(base: Prefix, change: (manager: EntityManager, log: Log) => Promise<void>): Promise<boolean> {
    return this.database.write(async (manager) => {
      const log = await this.lock(manager, base.logId);
      if (log.revision !== base.revision || log.generation !== base.generation) return false;
      await change(manager, log);
      return true;
    });
  }

  /** Gives the log's counts and tally. A SQLite transaction has the whole database to itself already. */
  private async lock(manager: EntityManager, id: string): Promise<Log> {
    const select = { id: true, revision: true, records: true, generation: true, version: true, tally: true } as const;
    const lock = this.database.dialect === 'postgres' ? ({ mode: 'pessimistic_write' } as const) : undefined;
    const log = await manager.findOne(Log, { where: { id }, select, lock });
    if (!log) throw notFound('log', id);
    return log;
  }
}
