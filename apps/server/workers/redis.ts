import { Redis } from 'ioredis';
import { InputError } from '#limits';
import type { TrialBatch } from '#replay';
import type { ServiceLog } from '../logger.js';

export const QUEUE_NAME = 'relist-trials';

/** A replay's events and module are stored once, under `jobKey`, however many batches it has. */
export interface BatchMessage {
  jobKey: string;
  batch: TrialBatch;
}

/** Refuses a Redis that is not there at the start. Later, commands wait for it to come back. */
export async function connectRedis(url: string, log: ServiceLog): Promise<Redis> {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url))
    throw new InputError('RELIST_REDIS_URL must be a URL that starts with redis:// or rediss://.');
  const redis = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null });
  let lastError: NodeJS.ErrnoException | undefined;
  redis.on('error', (error) => (lastError = error));
  try {
    await redis.connect();
  } catch (error) {
    redis.disconnect();
    const reason = lastError?.message || lastError?.code || (error as Error).message;
    throw new InputError(`Cannot connect to Redis at RELIST_REDIS_URL: ${reason}.`);
  }
  let connected = true;
  redis.on('reconnecting', () => {
    if (connected) log.warn('Redis is unreachable; replays wait for it');
    connected = false;
  });
  redis.on('ready', () => {
    if (!connected) log.info('Redis is back');
    connected = true;
  });
  return redis;
}

/** A polite close never ends while Redis is away. */
export async function closeWithin(timeoutMs: number, closing: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([closing.catch(() => {}), new Promise((resolve) => (timer = setTimeout(resolve, timeoutMs)))]);
  clearTimeout(timer);
}
