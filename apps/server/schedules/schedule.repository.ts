import { Injectable } from '@nestjs/common';
import { LessThanOrEqual } from 'typeorm';
import { isoTime } from '../background/time.js';
import { Database, type Transaction } from '../database/database.js';
import { type Page, pageOf, type PageQuery } from '../http/paging.js';
import type { Run } from '../runs/run.entity.js';
import { checkedBy } from './new-records.js';
import { Schedule } from './schedule.entity.js';

@Injectable()
export class ScheduleRepository {
  constructor(private readonly database: Database) {}

  find(id: string, from: Transaction = this.database.read): Promise<Schedule | null> {
    return from.findOneBy(Schedule, { id });
  }

  all(): Promise<Schedule[]> {
    return this.database.read.find(Schedule, { order: { id: 'ASC' } });
  }

  due(): Promise<Schedule[]> {
    return this.database.read.findBy(Schedule, { nextRunAt: LessThanOrEqual(isoTime()) });
  }

  page(query: PageQuery): Promise<Page<Schedule>> {
    return pageOf(this.database.read.createQueryBuilder(Schedule, 'schedule'), query);
  }

  async insert(schedule: Schedule): Promise<void> {
    await this.database.write((transaction) => transaction.insert(Schedule, schedule));
  }

  /** False if no schedule matches. Other servers that change it wait for this transaction. */
  async update(
    transaction: Transaction,
    where: { id: string; nextRunAt?: string },
    changed: Partial<Schedule>,
  ): Promise<boolean> {
    const { affected } = await transaction.update(Schedule, where, changed);
    return Boolean(affected);
  }

  async noteSuccess(transaction: Transaction, id: string, run: Run, lastSuccessAt: string): Promise<void> {
    await transaction.update(Schedule, { id }, { failing: false, lastSuccessAt, checked: checkedBy(run) });
  }

  /** Gives the schedule, unless it was failing already. */
  async startFailing(transaction: Transaction, id: string): Promise<Schedule | null> {
    const { affected } = await transaction.update(Schedule, { id, failing: false }, { failing: true });
    return affected ? this.find(id, transaction) : null;
  }

  async remove(id: string): Promise<boolean> {
    const { affected } = await this.database.write((transaction) => transaction.delete(Schedule, { id }));
    return Boolean(affected);
  }
}
