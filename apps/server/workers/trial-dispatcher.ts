import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { BatchResult, TrialBatch } from '#replay';
import { ServerConfig } from '../config.js';
import { ServiceLog } from '../logger.js';
import type { TrialQueue } from './trial-queue.js';

export type Distributor = (packedJob: Promise<Uint8Array>, batches: TrialBatch[]) => Promise<BatchResult>[];

/** Decides where trials run: in `relist worker` processes if there is a Redis, and else in this process's threads. */
@Injectable()
export class TrialDispatcher implements OnModuleInit {
  private queue?: TrialQueue;

  constructor(
    private readonly config: ServerConfig,
    private readonly log: ServiceLog,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.config.redisUrl) return;
    const { TrialQueue } = await import('./trial-queue.js');
    this.queue = await TrialQueue.connect(this.config.redisUrl, this.log);
  }

  /** When `signal` aborts, the batches that no worker has begun are dropped. */
  distributor(signal: AbortSignal): Distributor | undefined {
    const { queue } = this;
    return queue && ((packedJob, batches) => queue.distribute(packedJob, batches, signal));
  }

  async close(): Promise<void> {
    await this.queue?.close();
  }
}
