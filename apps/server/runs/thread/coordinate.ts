import { Worker } from 'node:worker_threads';
import { LimitError, limits } from '#limits';
import type { BatchResult, Comparison, Progress, Report } from '#replay';
import type { StoredHistory } from '../../logs/logs.service.js';
import { Channel } from '../../logs/thread/channel.js';
import { packJob } from '../../workers/packed-job.js';
import type { Distributor } from '../../workers/trial-dispatcher.js';
import type { CoordinatorSide, EngineTask, MainSide } from './protocol.js';
import { runTask } from './run-task.js';

/** A smaller log is prepared sooner than a thread starts. */
const CHEAP_RECORDS = 2000;

interface Control {
  signal: AbortSignal;
  onProgress(progress: Progress): void;
  distribute?: Distributor;
}

/**
 * The engine runs modules in threads of its own, but holds the events and prepares them where it is called. For a large
 * log that would stall the API and could exhaust its heap, so it is called from a thread. Not so where it starts
 * processes, which it could not stop if its thread were terminated.
 */
export function coordinate(task: EngineTask, source: StoredHistory, control: Control): Promise<Report | Comparison> {
  const startsProcesses = task.options.cluster === 'real' || task.modules.some(({ program }) => program);
  if (source.revision > CHEAP_RECORDS && !startsProcesses) return inThread(task, source, control);
  const { distribute } = control;
  return runTask(task, source, {
    ...control,
    distribute: distribute && ((job, batches) => distribute(packJob(job), batches)),
  });
}

async function inThread(task: EngineTask, source: StoredHistory, control: Control): Promise<Report | Comparison> {
  const { signal, onProgress, distribute } = control;
  signal.throwIfAborted();
  const memoryMb = limits.workerMemoryMb();
  const resourceLimits = { maxOldGenerationSizeMb: memoryMb };
  const worker = new Worker(new URL('./coordinator.js', import.meta.url), { resourceLimits });
  const distributions: Promise<BatchResult>[][] = [];
  // An error loses its class between threads, and the caller treats a database's errors by theirs.
  let readingFailure: unknown;
  const noted = (error: unknown): never => {
    throw (readingFailure = error);
  };
  const channel: Channel<CoordinatorSide, MainSide> = new Channel(worker, {
    kinds: () => source.kinds().catch(noted),
    sendEvents: (kinds) =>
      source.send(kinds, (chunk) => void channel.remote.receive(chunk).catch(() => {})).catch(noted),
    progress: onProgress,
    distribute: (packed, batches) => distributions.push(distribute!(Promise.resolve(packed), batches)) - 1,
    batchResult: (distribution, index) => distributions[distribution]![index]!,
  } satisfies MainSide);
  worker.once('error', (error: NodeJS.ErrnoException) => {
    const advice = 'Raise RELIST_MAX_WORKER_MEMORY_MB, or narrow the replay.';
    const tooLarge = new LimitError(`The log's events need more than ${memoryMb} MiB of memory. ${advice}`);
    channel.close(error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? tooLarge : error);
  });
  signal.addEventListener('abort', () => channel.close(signal.reason), { once: true });
  try {
    const { warnings, bodyAdvice } = source;
    return await channel.remote.run(task, { warnings, bodyAdvice }, distribute !== undefined);
  } catch (error) {
    throw readingFailure ?? error;
  } finally {
    channel.close(new Error('The run is over.'));
    await worker.terminate();
  }
}
