/** Input that Relist refuses. The message says what is wrong, where, and what to do. Exit 2, or HTTP 400. */
export class InputError extends Error {
  override name = 'InputError';
}

/** Input past one of the `limits`. Exit 2, or HTTP 413. */
export class LimitError extends InputError {
  override name = 'LimitError';
}

function configured(variable: string, fallback: number): number {
  const text = process.env[variable];
  if (text === undefined || text === '') return fallback;
  if (!/^[1-9]\d*$/.test(text)) throw new InputError(`${variable} must be a positive whole number, not "${text}".`);
  return Number(text);
}

/** Read on use, so that a bad value is reported like any other bad input. */
export const limits = {
  uploadBytes: (): number => configured('RELIST_MAX_UPLOAD_BYTES', 20 * 2 ** 30),
  uploads: (): number => configured('RELIST_MAX_UPLOADS', 64),
  idleMs: (): number => configured('RELIST_MAX_IDLE_MS', 5 * 60_000),
  recordBytes: (): number => configured('RELIST_MAX_RECORD_BYTES', 16 * 2 ** 20),
  nesting: (): number => configured('RELIST_MAX_NESTING', 200),
  expansion: (): number => configured('RELIST_MAX_EXPANSION', 500),
  trials: (): number => configured('RELIST_MAX_TRIALS', 1_000_000),
  callMs: (): number => configured('RELIST_MAX_CALL_MS', 10_000),
  workerMemoryMb: (): number => configured('RELIST_MAX_WORKER_MEMORY_MB', 3072),
  replayMemoryMb: (): number => configured('RELIST_MAX_REPLAY_MEMORY_MB', 2 * limits.workerMemoryMb()),
  replayMs: (): number => configured('RELIST_MAX_REPLAY_MS', 24 * 3_600_000),
  queuedReplays: (): number => configured('RELIST_MAX_QUEUED_REPLAYS', 1000),
  freshRecords: (): number => configured('RELIST_MAX_FRESH_RECORDS', 100_000),
  logThreads: (): number => configured('RELIST_MAX_LOG_THREADS', 16),
  replayInterruptions: (): number => configured('RELIST_MAX_REPLAY_INTERRUPTIONS', 64),
};
