import { WorkerPool } from './pool.js';
import type { BatchResult, ReplayJob, TrialBatch } from './tasks.js';

const IDLE_MS = 5000;
const pools = new Map<string, { pool: WorkerPool; job: ReplayJob; running: number; idle?: NodeJS.Timeout }>();

/** Runs some of a replay's trials for another process. The pool stays a moment, for the same job's next batch. */
export async function runBatch(job: ReplayJob, batch: TrialBatch): Promise<BatchResult> {
  const entry = pools.get(job.id) ?? { pool: new WorkerPool(), job, running: 0, idle: undefined };
  pools.set(job.id, entry);
  clearTimeout(entry.idle);
  entry.running++;
  try {
    return await entry.pool.run(entry.job, 'trials', batch);
  } finally {
    if (--entry.running === 0)
      entry.idle = setTimeout(() => pools.delete(job.id) && void entry.pool.close(), IDLE_MS).unref();
  }
}
