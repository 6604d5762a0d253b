import { Injectable } from '@nestjs/common';
import { In, LessThan, LessThanOrEqual, Not } from 'typeorm';
import { isoTime } from '../background/time.js';
import { Database, type Transaction } from '../database/database.js';
import { Delivery } from './delivery.entity.js';

@Injectable()
export class DeliveryRepository {
  constructor(private readonly database: Database) {}

  count(): Promise<number> {
    return this.database.read.count(Delivery);
  }

  /** The oldest hundred. */
  due(receiver: string): Promise<Delivery[]> {
    const where = { receiver, dueAt: LessThanOrEqual(isoTime()) };
    return this.database.read.find(Delivery, { where, order: { id: 'ASC' }, take: 100 });
  }

  async insert(transaction: Transaction, delivery: Delivery): Promise<void> {
    await transaction.insert(Delivery, delivery);
  }

  /** False if another server has it. It is due again at `dueAt`, should this one die while sending. */
  async claim({ id, attempts }: Delivery, dueAt: string): Promise<boolean> {
    const { affected } = await this.database.write((transaction) =>
      transaction.update(Delivery, { id, attempts }, { attempts: attempts + 1, dueAt }),
    );
    return Boolean(affected);
  }

  /** Without `retryAt`, it is removed. `resumeAt` holds back all of its receiver's. */
  settle({ id, receiver }: Delivery, retryAt?: string, resumeAt?: string): Promise<void> {
    return this.database.write(async (transaction) => {
      if (retryAt) await transaction.update(Delivery, { id }, { dueAt: retryAt });
      else await transaction.delete(Delivery, { id });
      if (resumeAt) await transaction.update(Delivery, { receiver, dueAt: LessThan(resumeAt) }, { dueAt: resumeAt });
    });
  }

  /** Those for a receiver that has left the configuration, which no sender takes. */
  async removeOrphans(receivers: string[], dueBefore: string): Promise<void> {
    const where = { receiver: Not(In(receivers)), dueAt: LessThan(dueBefore) };
    if (await this.database.read.existsBy(Delivery, where))
      await this.database.write((transaction) => transaction.delete(Delivery, where));
  }
}
