import { Queue, QueueEvents } from 'bullmq';
import type { Redis } from 'ioredis';
import { InputError } from '#limits';
import type { BatchResult, TrialBatch } from '#replay';
import { newId } from '../database/ids.js';
import type { ServiceLog } from '../logger.js';
import { type BatchMessage, closeWithin, connectRedis, QUEUE_NAME } from './redis.js';

/** Enough to keep a fleet busy, and few enough that the next replay's batches get a turn. */
const BATCHES_IN_FLIGHT = 64;
const RECHECK_MS = 5000;
/** What a dead server left in Redis goes away after this. A live one keeps renewing its own. */
const LEFTOVER_LIFE_SECONDS = 600;

interface Shipment {
  jobKey: string;
  packed: Promise<Uint8Array>;
  signal: AbortSignal;
  storing?: Promise<void>;
}

function rejectOnAbort(signal: AbortSignal): Promise<never> {
  return new Promise((_resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    else signal.addEventListener('abort', () => reject(signal.reason), { once: true });
  });
}

/** The server's end of the queue. Redis holds nothing that cannot be sent again, so it needs no persistence. */
export class TrialQueue {
  private readonly queue: Queue<BatchMessage, BatchResult | null>;
  private readonly events: QueueEvents;

  private constructor(
    private readonly redis: Redis,
    private readonly log: ServiceLog,
  ) {
    const leftovers = { age: LEFTOVER_LIFE_SECONDS };
    const defaultJobOptions = { attempts: 3, removeOnComplete: leftovers, removeOnFail: leftovers };
    // Results pass through the event stream, so it is kept short.
    const streams = { events: { maxLen: 1000 } };
    this.queue = new Queue(QUEUE_NAME, { connection: redis, defaultJobOptions, streams });
    this.events = new QueueEvents(QUEUE_NAME, { connection: redis });
    // `connectRedis` logs outages.
    this.queue.setMaxListeners(0).on('error', () => {});
    this.events.setMaxListeners(0).on('error', () => {});
  }

  static async connect(url: string, log: ServiceLog): Promise<TrialQueue> {
    const trials = new TrialQueue(await connectRedis(url, log), log);
    await trials.events.waitUntilReady();
    return trials;
  }

  distribute(packed: Promise<Uint8Array>, batches: TrialBatch[], signal: AbortSignal): Promise<BatchResult>[] {
    const shipment = { jobKey: `relist-job-${newId()}`, packed, signal };
    const aborted = rejectOnAbort(signal);
    const stored = this.storeJob(shipment).then(() => this.warnIfNoWorker());
    const results: Promise<BatchResult>[] = [];
    for (const [index, batch] of batches.entries()) {
      const turn: Promise<unknown> = results[index - BATCHES_IN_FLIGHT] ?? stored;
      results.push(Promise.race([aborted, turn.then(() => this.send(shipment, batch, index))]));
    }
    // Without the job, a worker skips the batches that are still queued.
    Promise.race([aborted.catch(() => {}), Promise.allSettled([shipment.packed, stored, ...results])])
      .then(() => this.redis.del(shipment.jobKey))
      .catch(() => {});
    return results;
  }

  async close(): Promise<void> {
    await closeWithin(2000, Promise.all([this.queue.close(), this.events.close()]));
    this.redis.disconnect();
  }

  /** Renews the job, or stores it if Redis lacks it. Batches that ask at the same time share one attempt. */
  private storeJob(shipment: Shipment): Promise<void> {
    const store = async ({ jobKey, packed, signal }: Shipment): Promise<void> => {
      if (await this.redis.expire(jobKey, LEFTOVER_LIFE_SECONDS)) return;
      const bytes = await packed;
      signal.throwIfAborted();
      await this.redis.set(jobKey, Buffer.from(bytes), 'EX', LEFTOVER_LIFE_SECONDS);
    };
    return (shipment.storing ??= store(shipment).finally(() => (shipment.storing = undefined)));
  }

  private async warnIfNoWorker(): Promise<void> {
    // Counting needs CLIENT LIST, which a Redis may forbid.
    const workers = await this.queue.getWorkersCount().catch(() => undefined);
    if (workers === 0) this.log.warn('no worker is connected; the replay waits until `relist worker` is started');
  }

  /** Each round makes sure that Redis still has the job and the batch. Adding a batch that it has does nothing. */
  private async send(shipment: Shipment, batch: TrialBatch, index: number): Promise<BatchResult> {
    const { jobKey, signal } = shipment;
    const jobId = `${jobKey}-${index}`;
    for (;;) {
      signal.throwIfAborted();
      await this.storeJob(shipment);
      const queued = await this.queue.add('batch', { jobKey, batch }, { jobId });
      let result: BatchResult | null;
      try {
        result = await queued.waitUntilFinished(this.events, RECHECK_MS);
      } catch {
        if (!(await queued.isFailed())) continue;
        const reason = (await this.queue.getJob(jobId))?.failedReason;
        throw new InputError(`The workers could not run a batch of trials: ${reason}. Look in their logs.`);
      }
      await this.queue.remove(jobId);
      if (result) return result;
    }
  }
}
