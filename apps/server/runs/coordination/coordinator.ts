// The child process in which the engine runs for the server, one replay, check or comparison at a time.
import { type CheckOptions, finishCheck } from '#check';
import { adviceOn, type HistoryEvent, type HistorySource, type Stretch } from '#events';
import { connectToParent, type Remote } from '#processes';
import { compare, type Progress, replay, type Report, type RunControl } from '#replay';
import { addChunk } from '../../logs/reading/event-chunks.js';
import { packJob } from '../../workers/packed-job.js';
import { bounded } from './bounded-progress.js';
import type { CoordinatorSide, ServerSide } from './protocol.js';

const PROGRESS_INTERVAL_MS = 200;

let arriving: HistoryEvent[] = [];
let lastReading: Promise<unknown> = Promise.resolve();

/** One reading at a time, since chunks do not say whose they are. */
function events(kinds: readonly string[], stretch?: Stretch): Promise<HistoryEvent[]> {
  const reading = lastReading.then(async () => {
    await server.sendEvents(kinds, stretch);
    return arriving.splice(0);
  });
  lastReading = reading.then(
    () => {},
    () => (arriving = []),
  );
  return reading;
}

const distribute: RunControl['distribute'] = (job, batches) => {
  const distribution = packJob(job).then((packed) => server.distribute(packed, batches));
  return batches.map(async (_batch, index) => server.batchResult(await distribution, index));
};

/** Passes on the latest progress a few times a second, however often the engine reports. */
class ProgressSender {
  private latest: Progress | undefined;
  private readonly timer = setInterval(() => this.send(), PROGRESS_INTERVAL_MS);

  readonly onProgress = (progress: Progress): void => {
    this.latest = progress;
  };

  close(): void {
    clearInterval(this.timer);
    this.send();
  }

  private send(): void {
    if (this.latest) server.progress(bounded(this.latest)).catch(() => {});
    this.latest = undefined;
  }
}

/** The log's reader finds its trouble, and the user's rules run here. */
async function check(
  source: HistorySource,
  options: CheckOptions,
  onProgress: (progress: Progress) => void,
): Promise<Report> {
  const startedMs = Date.now();
  const examination = await server.examine();
  onProgress({ phase: 'exploring', done: 1, total: 2, divergences: examination.divergences });
  const report = await finishCheck(source, examination, options, startedMs);
  onProgress({ phase: 'exploring', done: 2, total: 2 });
  return report;
}

const server: Remote<ServerSide> = connectToParent<ServerSide, CoordinatorSide>({
  receive: (chunk) => addChunk(arriving, chunk),
  residentMb: () => process.memoryUsage.rss() / 2 ** 20,
  async run({ modules, options, threads }, { warnings, bodyAdvice }, hasWorkers) {
    const adviceForMissingBodies = (kind: string): string => adviceOn(bodyAdvice, kind);
    const kinds: HistorySource['kinds'] = (writers) => server.kinds(writers);
    const source = { warnings, adviceForMissingBodies, kinds, events };
    const [module] = modules;
    const progress = new ProgressSender();
    const control = { threads, onProgress: progress.onProgress, distribute: hasWorkers ? distribute : undefined };
    try {
      if (!module) return await check(source, options, progress.onProgress);
      if (modules.length > 1) return await compare(source, modules, options, control);
      return await replay(source, module, options, control);
    } finally {
      progress.close();
    }
  },
});
