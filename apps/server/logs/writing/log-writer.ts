import { Injectable, type OnModuleInit } from '@nestjs/common';
import { canonicalTime, countDuplicates, emptyTally, requireOneCluster } from '#events';
import { ServerConfig } from '../../config.js';
import { Database } from '../../database/database.js';
import { newId } from '../../database/ids.js';
import { TurnsByKey } from '../../database/turns.js';
import { Problem } from '../../http/problem.js';
import { LogReaders } from '../reading/log-readers.js';
import type { Draft } from '../store/blocks.js';
import { KubernetesEventRepository } from '../store/kubernetes-event.repository.js';
import { LogRepository, nameIn } from '../store/log.repository.js';
import { loadSecretKey } from '../store/secret-key.js';
import { SegmentRepository } from '../store/segment.repository.js';
import { Sweeper } from '../store/sweeper.js';
import type { Upload } from '../upload.js';
import type { KeysSoFar, Received } from './protocol.js';
import { WriterPool } from './writer-pool.js';

const MOST_ATTEMPTS = 100;

export interface NewLog {
  name?: string;
  live: boolean;
  keepSecrets: boolean;
  sourceCluster?: string;
  /** If a log was made with it before, that one stands for this. */
  creationKey?: string;
}

/** Gives the id for a draft, which is removed afterwards unless it was published. */
type NewSegmentId = () => string;

function nothingReceived(segmentId: string): Received & { firstFile?: string } {
  const draft = { segmentId, firstNumber: 0, blocks: [], records: 0 };
  return { draft, keys: [], tally: emptyTally(), kubernetesEvents: [] };
}

/** The way in which logs change: a child fills a hidden segment at the client's pace, and one transaction publishes it. */
@Injectable()
export class LogWriter implements OnModuleInit {
  private secretKey = '';
  /** Held only for the server's own work, and never while a client is sending. */
  private readonly turns = new TurnsByKey();

  constructor(
    private readonly config: ServerConfig,
    private readonly database: Database,
    private readonly logs: LogRepository,
    private readonly segments: SegmentRepository,
    private readonly kubernetesEvents: KubernetesEventRepository,
    private readonly sweeper: Sweeper,
    private readonly writers: WriterPool,
    private readonly readers: LogReaders,
  ) {}

  async onModuleInit(): Promise<void> {
    this.secretKey = await loadSecretKey(this.config, this.database);
  }

  /** Gives the log's id. `options.name` is read last, as a form may give it after the files. */
  async create(options: NewLog, upload?: Upload): Promise<string> {
    const { creationKey } = options;
    const first = async (): Promise<string | undefined> =>
      creationKey ? this.logs.idWhere({ creationKey }) : undefined;
    try {
      return (await first()) ?? (await this.withDrafts((newSegmentId) => this.store(newSegmentId(), options, upload)));
    } catch (error) {
      // Another request with the same key may have come first.
      const id = await first();
      if (id === undefined) throw error;
      return id;
    }
  }

  /** Gives the number of records that were new. A `name:NAME` that no log has gets a live log. */
  async append(reference: string, upload: Upload, sourceCluster?: string): Promise<number> {
    const name = nameIn(reference);
    const knownId = name === undefined ? reference : await this.logs.idWhere({ name });
    const keepSecrets = knownId !== undefined && (await this.logs.head(knownId)).keepSecrets;
    const reading = { secretKey: this.secretKey, keepSecrets, sourceCluster, isAppend: true };
    return this.withDrafts(async (newSegmentId) => {
      const received = await this.writers.receive(newSegmentId(), upload, reading);
      requireOneCluster(received.tally.clusters);
      const id = knownId ?? (await this.create({ name, live: true, keepSecrets, creationKey: `name ${name}` }));
      return this.turns.take(id, () => this.add(id, received, newSegmentId));
    });
  }

  /** Drops the events before a time, except those that the state at that time and later depends on. */
  async trim(id: string, before: string): Promise<void> {
    const snapshot = await this.logs.snapshot(id);
    await this.kubernetesEvents.removeBefore(id, canonicalTime(before) ?? before);
    const needed = await this.readers.ask(snapshot, 'neededFrom', before);
    if (needed.length === snapshot.records) return;
    // Segments are rewritten only as far as the last one that loses a record.
    let lastDropped = snapshot.records - 1;
    for (let index = needed.length - 1; needed[index] === lastDropped; index--) lastDropped--;
    const replaced = await this.segments.prefixThrough(snapshot, lastDropped);
    const positions = needed.filter((position) => position < replaced.records);
    await this.withDrafts(async (newSegmentId) => {
      const kept = await this.writers.run((writer) => writer.copy(newSegmentId(), replaced, positions));
      await this.logs.trim(replaced, kept, before);
    });
    // The keys of dropped records do no harm, but would pile up. Appends wait only for the end of this.
    const trimmed = await this.logs.prefix(id);
    const most = await this.writers.run((writer) => writer.keysOf(trimmed));
    await this.turns.take(id, () => this.rebuildKeys(id, most));
  }

  async remove(id: string): Promise<void> {
    await this.logs.remove(id);
    this.readers.forget(id);
    await this.sweeper.sweep();
  }

  /** The summary is made before the log is published, so a log that cannot be indexed is never stored. */
  private async store(segmentId: string, options: NewLog, upload?: Upload): Promise<string> {
    const id = newId();
    const { live, keepSecrets, sourceCluster, creationKey } = options;
    const reading = { secretKey: this.secretKey, keepSecrets, sourceCluster, isAppend: false };
    const received = upload ? await this.writers.receive(segmentId, upload, reading) : nothingReceived(segmentId);
    const draft = await this.stageRest(received.draft);
    const counts = { generation: 0, version: 0, revision: draft.records, records: draft.records };
    const summary = await this.readers.ask(
      { logId: id, draftId: segmentId, ...counts, tally: received.tally },
      'summary',
    );
    const name = options.name ?? received.firstFile ?? 'live';
    try {
      await this.logs.create({ id, name, live, keepSecrets, creationKey, summary }, { ...received, draft });
    } catch (error) {
      this.readers.forget(id);
      throw error;
    }
    return id;
  }

  private async stageRest(draft: Draft): Promise<Draft> {
    if (draft.blocks.length === 0) return draft;
    await this.segments.stage(draft);
    return { ...draft, firstNumber: draft.firstNumber + draft.blocks.length, blocks: [] };
  }

  /** Other servers may be appending too, so what is new is worked out again whenever one of them came first. */
  private async add(id: string, received: Received, newSegmentId: NewSegmentId): Promise<number> {
    const { hasKeys } = await this.logs.find(id, ['hasKeys']);
    if (!hasKeys) await this.rebuildKeys(id);
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      const base = await this.logs.prefix(id);
      const fresh = await this.writers.run((writer) => writer.withoutKnown(newSegmentId(), received.draft, id));
      const tally = structuredClone(received.tally);
      countDuplicates(tally, received.draft.records - fresh.draft.records);
      if (await this.logs.append(base, { ...received, ...fresh, tally })) return fresh.draft.records;
    }
    throw outpaced();
  }

  private async rebuildKeys(id: string, earlier?: KeysSoFar): Promise<void> {
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      const base = await this.logs.prefix(id);
      earlier = await this.writers.run((writer) => writer.keysOf(base, earlier));
      if (await this.logs.replaceKeys(base, earlier.keys)) return;
    }
    throw outpaced();
  }

  private async withDrafts<T>(work: (newSegmentId: NewSegmentId) => Promise<T>): Promise<T> {
    const ids: string[] = [];
    try {
      return await work(() => {
        const id = newId();
        ids.push(id);
        return id;
      });
    } finally {
      await this.sweeper.abandon(ids);
    }
  }
}

function outpaced(): Problem {
  return new Problem(503, `Other servers changed the log during each of ${MOST_ATTEMPTS} attempts. Try again.`);
}
