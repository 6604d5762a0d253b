import { availableParallelism } from 'node:os';
import { Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { InputError } from '#limits';
import { type BatchResult, type ReplayJob, runBatch } from '#replay';
import { countSetting, leaseMs } from '../background/settings.js';
import type { ServerConfig } from '../config.js';
import { ServiceLog } from '../logger.js';
import { unpackJob } from './packed-job.js';
import { type BatchMessage, closeWithin, connectRedis, QUEUE_NAME } from './redis.js';

/** The engine gives one replay no more threads than this in one process. */
const DEFAULT_MAX_THREADS = 8;
const CACHED_JOBS = 4;
/** A batch that has been under this many dying workers is probably what kills them. */
const MAX_DEATHS = 10;

class JobCache {
  private readonly jobs = new Map<string, ReplayJob>();

  constructor(private readonly redis: Redis) {}

  /** Undefined once the replay is over or cancelled. */
  async get(jobKey: string): Promise<ReplayJob | undefined> {
    if (this.jobs.has(jobKey)) return (await this.redis.exists(jobKey)) ? this.jobs.get(jobKey) : undefined;
    const packed = await this.redis.getBuffer(jobKey);
    if (!packed) return undefined;
    const job = await unpackJob(packed);
    this.jobs.set(jobKey, job);
    if (this.jobs.size > CACHED_JOBS) this.jobs.delete(this.jobs.keys().next().value!);
    return job;
  }
}

/** Runs batches of trials for any server on the same Redis. It needs neither the database nor the modules' folder. */
export async function startWorker(config: ServerConfig): Promise<{ threads: number; close(): Promise<void> }> {
  if (!config.redisUrl)
    throw new InputError('Set RELIST_REDIS_URL to the Redis that the server uses. Without one, no worker is needed.');
  const threads = countSetting(config, 'RELIST_THREADS') ?? Math.min(availableParallelism(), DEFAULT_MAX_THREADS);
  const lockDuration = leaseMs(config);
  const log = new ServiceLog(config.logLevel);
  const redis = await connectRedis(config.redisUrl, log);
  const jobs = new JobCache(redis);
  const worker = new Worker<BatchMessage, BatchResult | null>(
    QUEUE_NAME,
    async ({ id, data: { jobKey, batch } }) => {
      const job = await jobs.get(jobKey);
      if (!job) return null;
      log.debug('batch started', { batchId: id });
      const result = await runBatch(job, batch);
      log.debug('batch finished', { batchId: id });
      return result;
    },
    {
      connection: redis,
      concurrency: threads,
      lockDuration,
      stalledInterval: lockDuration / 2,
      maxStalledCount: MAX_DEATHS,
    },
  );
  worker.on('failed', (batch, error) => log.error('batch failed', { batchId: batch?.id, error }));
  worker.on('stalled', (batchId) => log.warn('batch of a lost worker queued again', { batchId }));
  worker.on('error', (error) => log.debug('queue error', { error }));
  await worker.waitUntilReady();
  return {
    threads,
    async close() {
      await closeWithin(lockDuration, worker.close());
      redis.disconnect();
    },
  };
}
