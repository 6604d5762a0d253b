import { createHmac } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Poller } from '../background/poller.js';
import { isoTime } from '../background/time.js';
import { ServiceLog } from '../logger.js';
import { Metrics } from '../metrics/metrics.js';
import type { Delivery } from './delivery.entity.js';
import { DeliveryRepository } from './delivery.repository.js';
import { WebhookSettings } from './webhook-settings.js';

const POLL_MS = 500;
const TIMEOUT_MS = 10_000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 3_600_000;
/** About a day. */
const MAX_ATTEMPTS = 36;
const LONGEST_PAUSE_MS = 24 * 3_600_000;
const GONE = 410;

/** Why a receiver did not accept a notice. */
interface Failure {
  reason: string;
  /** It will never accept it. */
  isFinal?: boolean;
  /** How long it asks to be left alone. */
  pauseMs?: number;
}

/** `Retry-After` is a number of seconds, or a date. */
export function pauseMsOf(retryAfter: string | null, nowMs = Date.now()): number | undefined {
  if (retryAfter === null) return undefined;
  const pauseMs = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - nowMs;
  return pauseMs > 0 ? Math.min(pauseMs, LONGEST_PAUSE_MS) : undefined;
}

/** Delivers each notice at least once. A receiver has a loop of its own, so a dead one delays no other. */
@Injectable()
export class WebhookSender implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly pollers: Poller[];
  /** By receiver. It holds back the notices that come during a pause, too. */
  private readonly pausedUntil = new Map<string, string>();
  private stopped = false;

  constructor(
    private readonly settings: WebhookSettings,
    private readonly deliveries: DeliveryRepository,
    private readonly metrics: Metrics,
    private readonly log: ServiceLog,
  ) {
    this.pollers = [...settings.receivers].map(
      ([receiver, url]) => new Poller('sending webhooks', POLL_MS, log, () => this.sendDue(receiver, url)),
    );
  }

  onApplicationBootstrap(): void {
    if (this.pollers.length > 0 && !this.settings.secret)
      this.log.warn('webhooks are not signed, because RELIST_WEBHOOK_SECRET is not set');
    for (const poller of this.pollers) poller.start();
  }

  /** Lets a request in flight finish, or it would be sent again after the restart. */
  async onModuleDestroy(): Promise<void> {
    this.stopped = true;
    await Promise.all(this.pollers.map((poller) => poller.stop()));
  }

  wake(): void {
    for (const poller of this.pollers) poller.wake();
  }

  private async sendDue(receiver: string, url: URL): Promise<void> {
    for (const delivery of await this.deliveries.due(receiver)) {
      if (this.stopped || (this.pausedUntil.get(receiver) ?? '') > isoTime()) return;
      const isOurs = await this.deliveries.claim(delivery, isoTime(TIMEOUT_MS * 1.5));
      if (isOurs) await this.settle(delivery, url, await this.post(delivery, url));
    }
  }

  private async post({ id, event, body }: Delivery, url: URL): Promise<Failure | undefined> {
    const { secret } = this.settings;
    const headers = {
      'Content-Type': 'application/json',
      'User-Agent': 'relist',
      'X-Relist-Event': event,
      'X-Relist-Delivery': id,
      ...(secret && { 'X-Relist-Signature': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}` }),
    };
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      // A redirect would lead to a URL that nobody configured.
      const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal });
      await response.body?.cancel();
      if (response.ok) return undefined;
      const pauseMs = pauseMsOf(response.headers.get('retry-after'));
      return { reason: `HTTP ${response.status}`, isFinal: response.status === GONE, pauseMs };
    } catch (error) {
      const { cause, name } = error as Error & { cause?: { code?: string } };
      return { reason: cause?.code ?? name };
    }
  }

  private async settle(delivery: Delivery, { host }: URL, failure?: Failure): Promise<void> {
    const { id, receiver, attempts } = delivery;
    const isHopeless = failure?.isFinal || attempts + 1 >= MAX_ATTEMPTS;
    const outcome = !failure ? 'delivered' : isHopeless ? 'abandoned' : 'retried';
    const dueAt = isoTime(Math.min(FIRST_RETRY_MS * 2 ** attempts, LONGEST_RETRY_MS));
    const resumeAt = failure?.pauseMs ? isoTime(failure.pauseMs) : undefined;
    if (resumeAt) this.pausedUntil.set(receiver, resumeAt);
    // The pause is stored too, for other servers and for a restart.
    await this.deliveries.settle(delivery, outcome === 'retried' ? dueAt : undefined, resumeAt);
    this.metrics.webhooks.inc({ outcome });
    this.log[failure ? 'warn' : 'info'](`webhook ${outcome}`, {
      deliveryId: id,
      host,
      failure: failure?.reason,
      resumeAt,
    });
  }
}
