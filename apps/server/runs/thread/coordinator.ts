import { parentPort } from 'node:worker_threads';
import { adviceOn, type HistoryEvent } from '#events';
import type { RunControl } from '#replay';
import { Channel, type Remote } from '../../logs/thread/channel.js';
import { addChunk } from '../../logs/thread/event-chunks.js';
import { packJob } from '../../workers/packed-job.js';
import type { CoordinatorSide, MainSide } from './protocol.js';
import { runTask } from './run-task.js';

let arriving: HistoryEvent[] = [];
let lastReading: Promise<unknown> = Promise.resolve();

/** One reading at a time, since chunks do not say whose they are. */
function events(kinds: readonly string[]): Promise<HistoryEvent[]> {
  const reading = lastReading.then(async () => {
    await main.sendEvents(kinds);
    return arriving.splice(0);
  });
  lastReading = reading.then(
    () => {},
    () => (arriving = []),
  );
  return reading;
}

const distribute: RunControl['distribute'] = (job, batches) => {
  const distribution = packJob(job).then((packed) => main.distribute(packed, batches));
  return batches.map(async (_batch, index) => main.batchResult(await distribution, index));
};

const main: Remote<MainSide> = new Channel<MainSide, CoordinatorSide>(parentPort!, {
  receive: (chunk) => addChunk(arriving, chunk),
  run(task, { warnings, bodyAdvice }, hasWorkers) {
    const adviceForMissingBodies = (kind: string): string => adviceOn(bodyAdvice, kind);
    const source = { warnings, adviceForMissingBodies, kinds: () => main.kinds(), events };
    return runTask(task, source, {
      onProgress: (progress) => void main.progress(progress),
      distribute: hasWorkers ? distribute : undefined,
    });
  },
}).remote;
