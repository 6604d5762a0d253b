import { Injectable } from '@nestjs/common';
import { In, LessThan, type SelectQueryBuilder } from 'typeorm';
import { isoTime } from '../background/time.js';
import { Database, type Transaction } from '../database/database.js';
import { type Page, pageOf } from '../http/paging.js';
import type { RunStatus } from '../views.js';
import { newClaim } from './claim.js';
import type { RunFilter } from './run-schemas.js';
import { Run, type RunType, UNFINISHED } from './run.entity.js';

export type ClaimedRun = Run & { claim: string };
export type Outcome = Pick<Run, 'status'> & Partial<Pick<Run, 'summary' | 'report' | 'error' | 'progress'>>;

const UNCLAIMED = { claim: null, claimedUntil: null } as const;
const DELETE_BATCH = 200;

/** Runs, and their queue: each queued run goes to one server at a time, under a lease that the holder renews. */
@Injectable()
export class RunRepository {
  constructor(private readonly database: Database) {}

  /** With its report. */
  whole(id: string): Promise<Run | null> {
    return this.rows().addSelect(['run.report', 'run.question']).where({ id }).getOne();
  }

  page(type: RunType, { limit, cursor, ...filter }: RunFilter & { divergenceId?: string }): Promise<Page<Run>> {
    const given = Object.fromEntries(Object.entries(filter).filter(([, value]) => value !== undefined));
    const rows = this.rows().where({ ...given, type });
    return pageOf(type === 'trace' ? rows.addSelect('run.question') : rows, { limit, cursor });
  }

  async missing(ids: string[]): Promise<Set<string>> {
    const found = await this.database.read.find(Run, { select: { id: true }, where: { id: In(ids) } });
    const stored = new Set(found.map(({ id }) => id));
    return new Set(ids.filter((id) => !stored.has(id)));
  }

  count(
    where: { status?: RunStatus; type?: RunType; logId?: string },
    from: Transaction = this.database.read,
  ): Promise<number> {
    return from.countBy(Run, where);
  }

  /** Of those that read a log, or that a schedule started. */
  countUnfinished(
    where: { logId: string } | { scheduleId: string },
    from: Transaction = this.database.read,
  ): Promise<number> {
    return from.countBy(Run, { ...where, type: In(['replay', 'comparison']), status: In(UNFINISHED) });
  }

  running(): Promise<ClaimedRun[]> {
    return this.database.read.findBy(Run, { status: 'running' }) as Promise<ClaimedRun[]>;
  }

  async insert(transaction: Transaction, run: Run): Promise<void> {
    await transaction.insert(Run, run);
  }

  /** The oldest run, though one that a server died under goes behind the others: it may be the cause. */
  async claimNext(leaseMs: number): Promise<ClaimedRun | undefined> {
    const queued = this.rows().addSelect('run.question').where({ status: 'queued' });
    for (const run of await queued.orderBy('run.interruptions').addOrderBy('run.id').limit(4).getMany()) {
      const lease = { claim: newClaim(), claimedUntil: isoTime(leaseMs) };
      const claimed = { status: 'running' as const, ...lease, startedAt: isoTime() };
      const { affected } = await this.database.write((transaction) =>
        transaction.update(Run, { id: run.id, status: 'queued' }, claimed),
      );
      if (affected) return { ...run, ...claimed };
    }
    return undefined;
  }

  /** False if the run was cancelled, deleted or taken over. Without `progress`, the stored one stays. */
  async renew({ id, claim }: ClaimedRun, leaseMs: number, progress?: Run['progress']): Promise<boolean> {
    const { affected } = await this.database.write((transaction) =>
      transaction.update(Run, { id, claim }, { claimedUntil: isoTime(leaseMs), progress }),
    );
    return Boolean(affected);
  }

  async requeue({ id, claim, interruptions }: ClaimedRun): Promise<void> {
    const queued = { status: 'queued' as const, ...UNCLAIMED, progress: null, startedAt: null, interruptions };
    await this.database.write((transaction) => transaction.update(Run, { id, claim }, queued));
  }

  /** False if the run is no longer this claim's. */
  async finish(transaction: Transaction, { id, claim }: ClaimedRun, outcome: Outcome): Promise<boolean> {
    const finished = { ...outcome, ...UNCLAIMED, finishedAt: isoTime() };
    const { affected } = await transaction.update(Run, { id, claim }, finished);
    return Boolean(affected);
  }

  async setSummary(transaction: Transaction, id: string, summary: Run['summary']): Promise<void> {
    await transaction.update(Run, { id }, { summary });
  }

  /** False if it has already finished. Without `progress`, the stored one stays. */
  async cancel(type: RunType, id: string, progress?: Run['progress']): Promise<boolean> {
    const cancelled = { status: 'cancelled' as const, ...UNCLAIMED, finishedAt: isoTime(), progress };
    const { affected } = await this.database.write((transaction) =>
      transaction.update(Run, { type, id, status: In(UNFINISHED) }, cancelled),
    );
    return Boolean(affected);
  }

  async remove(type: RunType, id: string): Promise<boolean> {
    const { affected } = await this.database.write((transaction) => transaction.delete(Run, { type, id }));
    return Boolean(affected);
  }

  /** Only a batch, so that other writes get their turn. Gives how many. */
  async removeSomeFinishedBefore(time: string): Promise<number> {
    const where = { finishedAt: LessThan(time) };
    const old = await this.database.read.find(Run, { select: { id: true }, where, take: DELETE_BATCH });
    const ids = old.map(({ id }) => id);
    if (ids.length > 0) await this.database.write((transaction) => transaction.delete(Run, { id: In(ids) }));
    return ids.length;
  }

  private rows(): SelectQueryBuilder<Run> {
    return this.database.read.createQueryBuilder(Run, 'run');
  }
}
