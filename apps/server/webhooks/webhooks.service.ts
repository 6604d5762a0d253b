import { Injectable } from '@nestjs/common';
import type { Divergence } from '#replay';
import { isoTime } from '../background/time.js';
import type { Transaction } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { Run } from '../runs/run.entity.js';
import type { DivergenceView } from '../views.js';
import { DeliveryRepository } from './delivery.repository.js';
import { divergenceNotice, failureNotice, type Notice } from './notices.js';
import { WebhookSender } from './webhook-sender.js';
import { WebhookSettings } from './webhook-settings.js';

/** Stores notices in the transaction that gives rise to them. `WebhookSender` delivers them. */
@Injectable()
export class WebhooksService {
  constructor(
    private readonly settings: WebhookSettings,
    private readonly deliveries: DeliveryRepository,
    private readonly sender: WebhookSender,
  ) {}

  /** A List in another order is no fault: every cache does that all day. */
  isWorthTelling({ severity, needs, whatIf }: Divergence): boolean {
    return this.settings.tellsAll || (severity === 'error' && !whatIf && needs.every((need) => need === 'list-order'));
  }

  tellDivergence(transaction: Transaction, run: Run, divergence: DivergenceView): Promise<void> {
    return this.store(transaction, divergenceNotice(run, divergence, this.settings.publicUrl));
  }

  tellFailure(transaction: Transaction, run: Run, error: string, scheduleName?: string): Promise<void> {
    return this.store(transaction, failureNotice(run, error, scheduleName, this.settings.publicUrl));
  }

  sendSoon(): void {
    this.sender.wake();
  }

  private async store(transaction: Transaction, notice: Notice): Promise<void> {
    const time = isoTime();
    const body = JSON.stringify({ ...notice, time });
    for (const receiver of this.settings.receivers.keys())
      await this.deliveries.insert(transaction, {
        id: newId(),
        receiver,
        event: notice.event,
        body,
        attempts: 0,
        dueAt: time,
      });
  }
}
