import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type EntityManager, IsNull, LessThanOrEqual } from 'typeorm';
import { canonicalTime, mergeTallies, requireOneCluster } from '#events';
import { ServerConfig } from '../config.js';
import { Database } from '../database/database.js';
import { newId } from '../database/ids.js';
import { notFound } from '../http/problem.js';
import { Feed } from './feed.js';
import { KubernetesEventRows } from './store/kubernetes-event-rows.js';
import { Log } from './store/log.entity.js';
import { LogRows } from './store/log-rows.js';
import type { Prefix } from './store/prefix.js';
import { loadSecretKey } from './store/secret-key.js';
import { Segment } from './store/segment.entity.js';
import { inAnHour, Segments } from './store/segments.js';
import { Sweeper } from './store/sweeper.js';
import type { Finished, Host, Remarks } from './thread/host.js';
import { LogThreads } from './thread/pool.js';
import type { Upload } from './upload.js';

export interface NewLog {
  name?: string;
  live: boolean;
  keepSecrets: boolean;
  sourceCluster?: string;
  creationKey?: string;
}

/** Every change to a log. Each is whole or not at all, and durable when it resolves. */
@Injectable()
export class LogWriter implements OnModuleInit {
  private secretKey = '';

  constructor(
    private readonly config: ServerConfig,
    private readonly database: Database,
    private readonly rows: LogRows,
    private readonly kubernetesEvents: KubernetesEventRows,
    private readonly segments: Segments,
    private readonly sweeper: Sweeper,
    private readonly threads: LogThreads,
  ) {}

  async onModuleInit(): Promise<void> {
    this.secretKey = await loadSecretKey(this.config, this.database);
  }

  /** `options.name` is read last, as a form may give it after the files. */
  async create(options: NewLog, upload?: Upload): Promise<string> {
    const { creationKey } = options;
    const first = async (): Promise<string | undefined> =>
      creationKey ? this.rows.idWhere({ creationKey }) : undefined;
    try {
      return (await first()) ?? (await this.store(options, upload));
    } catch (error) {
      // Another request with the same key may have come first.
      const id = await first();
      if (id === undefined) throw error;
      return id;
    }
  }

  private store(options: NewLog, upload?: Upload): Promise<string> {
    const id = newId();
    const { live, keepSecrets, sourceCluster, creationKey } = options;
    return this.withStaging(upload, async (host) => {
      const input = { logId: id, secretKey: this.secretKey, keepSecrets, sourceCluster, empty: !upload };
      const { segment, tally, kubernetesEvents, summary, firstFile } = await this.threads.run(
        id,
        'create',
        input,
        host,
      );
      const { records } = segment;
      const now = new Date().toISOString();
      await this.database.write(async (manager) => {
        const counts = { revision: records, records, generation: 0, version: 0, summaryVersion: 0 };
        const described = { id, name: options.name ?? firstFile ?? 'live', live, keepSecrets, tally, summary };
        await manager.insert(Log, { ...described, ...counts, creationKey, createdAt: now, updatedAt: now });
        await this.publish(manager, segment, { logId: id, revision: records, addedIn: 0 });
        await this.kubernetesEvents.save(manager, id, kubernetesEvents);
      });
      return id;
    });
  }

  /** Gives the number of records that were new. */
  append(
    { id, keepSecrets }: Pick<Log, 'id' | 'keepSecrets'>,
    upload: Upload,
    sourceCluster?: string,
  ): Promise<number> {
    return this.withStaging(upload, (host) =>
      // Under a key of its own, so that a webhook never waits for a query.
      this.threads.run(
        `${id}/append`,
        'append',
        { secretKey: this.secretKey, keepSecrets, sourceCluster },
        {
          ...host,
          currentPrefix: () => this.rows.prefix(id),
          commitAppend: (base, segment, added) => this.commitAppend(base, segment, added),
        },
      ),
    );
  }

  private commitAppend(base: Prefix, segment: Finished, added: Remarks): Promise<boolean> {
    return this.database.write(async (manager) => {
      const { logId, generation } = base;
      const log = await this.lock(manager, logId);
      if (log.revision !== base.revision || log.generation !== generation) return false;
      const tally = mergeTallies(log.tally, added.tally);
      requireOneCluster(tally.clusters);
      const revision = log.revision + segment.records;
      await manager.update(Log, logId, {
        revision,
        records: log.records + segment.records,
        version: log.version + 1,
        tally,
        updatedAt: new Date().toISOString(),
      });
      await this.publish(manager, segment, { logId, revision, addedIn: generation });
      await this.kubernetesEvents.save(manager, logId, added.kubernetesEvents);
      return true;
    });
  }

  /** The replaced segments stay for an hour, for whoever is reading them. */
  async trim(id: string, before: string): Promise<void> {
    const snapshot = await this.rows.snapshot(id);
    await this.database.write((manager) => this.kubernetesEvents.remove(manager, id, canonicalTime(before) ?? before));
    await this.withStaging(undefined, async (host) => {
      const trimmed = await this.threads.run(id, 'trim', { snapshot, before }, host);
      if (!trimmed) return;
      const { segment, revision, dropped } = trimmed;
      await this.database.write(async (manager) => {
        const log = await this.lock(manager, id);
        // Another server trimmed it first.
        if (log.generation !== snapshot.generation) return;
        const generation = log.generation + 1;
        const replaced = { logId: id, retiredIn: IsNull(), revision: LessThanOrEqual(revision) };
        await manager.update(Segment, replaced, { retiredIn: generation, expiresAt: inAnHour() });
        await this.publish(manager, segment, { logId: id, revision, addedIn: generation });
        const counts = { generation, version: log.version + 1, records: log.records - dropped };
        await manager.update(Log, id, { ...counts, trimmedBefore: before });
      });
    });
  }

  async remove(id: string): Promise<void> {
    await this.database.write(async (manager) => {
      await this.lock(manager, id);
      await this.sweeper.discard(manager, { logId: id });
      await this.kubernetesEvents.remove(manager, id);
      await manager.delete(Log, id);
    });
    for (const key of [id, `${id}/append`]) this.threads.forget(key);
    await this.sweeper.sweep();
  }

  /** A SQLite transaction has the whole database to itself already. */
  private async lock(manager: EntityManager, id: string): Promise<Omit<Log, 'summary'>> {
    const select = { id: true, revision: true, records: true, generation: true, version: true, tally: true } as const;
    const lock = this.database.dialect === 'postgres' ? ({ mode: 'pessimistic_write' } as const) : undefined;
    const log = await manager.findOne(Log, { where: { id }, select, lock });
    if (!log) throw notFound('log', id);
    return log;
  }

  private async publish(
    manager: EntityManager,
    { rest, records }: Finished,
    place: Pick<Segment, 'logId' | 'revision' | 'addedIn'>,
  ): Promise<void> {
    if (records > 0) await this.segments.publish(manager, rest, { ...place, records });
  }

  /** Lets `work` stage segments, and afterwards removes those that it did not publish. */
  private async withStaging<T>(upload: Upload | undefined, work: (host: Partial<Host>) => Promise<T>): Promise<T> {
    const feed = new Feed(upload ?? []);
    const staged = new Set<string>();
    try {
      return await work({
        nextFile: () => feed.nextFile(),
        nextBytes: () => feed.nextBytes(),
        stage: (staging) => {
          staged.add(staging.segmentId);
          return this.database.write((manager) => this.segments.stage(manager, staging));
        },
      });
    } finally {
      if (staged.size > 0) await this.sweeper.abandon([...staged]);
    }
  }
}
