import { InputError, LimitError, limits } from '#limits';
import { ChildDied, NodeChild, Spare } from '#processes';
import type { BatchResult, Comparison, Report } from '#replay';
import type { StoredHistory } from '../../logs/logs.service.js';
import type { RunProgress } from '../../views.js';
import type { Distributor } from '../../workers/trial-dispatcher.js';
import type { CoordinatorSide, EngineTask, ServerSide } from './protocol.js';

const MOST_TRIES = 3;
/** A coordinator that holds more than this after its run is not kept for the next. */
const MOST_IDLE_MB = 160;

interface Control {
  signal: AbortSignal;
  onProgress(progress: RunProgress): void;
  distribute?: Distributor;
}

type Coordinator = NodeChild<CoordinatorSide, ServerSide>;

const spare = new Spare<Coordinator>();

/**
 * The engine holds a replay's events and prepares them where it is called. In the server that would stall the API, and
 * could exhaust its heap, so it is called in a child process. The reconciler runs in a child of that one.
 */
export async function coordinate(
  task: EngineTask,
  source: StoredHistory,
  control: Control,
): Promise<Report | Comparison> {
  for (let tries = 1; ; tries++) {
    control.signal.throwIfAborted();
    try {
      return await inChild(task, source, control);
    } catch (error) {
      if (!(error instanceof ChildDied)) throw error;
      if (error.isOutOfMemory) {
        const advice = 'Raise RELIST_MAX_WORKER_MEMORY_MB, or narrow the replay.';
        throw new LimitError(`The log's events need more than ${limits.workerMemoryMb()} MiB of memory. ${advice}`);
      }
      if (tries === MOST_TRIES)
        throw new InputError(
          `The replay's process died in each of ${tries} tries. The last time, it ${error.message}.`,
        );
    }
  }
}

async function inChild(task: EngineTask, source: StoredHistory, control: Control): Promise<Report | Comparison> {
  const { signal, onProgress, distribute } = control;
  const heapLimit = `--max-old-space-size=${limits.workerMemoryMb()}`;
  const child: Coordinator = spare.take() ?? new NodeChild(new URL('./coordinator.js', import.meta.url), [heapLimit]);
  const distributions: Promise<BatchResult>[][] = [];
  child.answerWith({
    kinds: (writers) => source.kinds(writers),
    sendEvents: (kinds, stretch) => source.send(kinds, (chunk) => child.remote.receive(chunk), stretch),
    examine: () => source.examine(task.options),
    progress: onProgress,
    distribute(packed, batches) {
      const results = distribute!(Promise.resolve(packed), batches);
      // A child that dies asks for none of them.
      for (const result of results) result.catch(() => {});
      distributions.push(results);
      return distributions.length - 1;
    },
    batchResult: (distribution, index) => distributions[distribution]![index]!,
  });
  const stop = (): void => void child.stop();
  signal.addEventListener('abort', stop);
  let isWorthKeeping = false;
  try {
    const { warnings, bodyAdvice } = source;
    const result = await child.remote.run(task, { warnings, bodyAdvice }, distribute !== undefined);
    isWorthKeeping = (await child.remote.residentMb()) <= MOST_IDLE_MB;
    return result;
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    signal.removeEventListener('abort', stop);
    child.answerWith(undefined);
    if (isWorthKeeping && !signal.aborted) spare.keep(child);
    else await child.stop();
  }
}
