import { once } from 'node:events';
import { MessageChannel, Worker } from 'node:worker_threads';
import { limits } from '#limits';
import type { RealCluster } from '#real-cluster';
import { serveStore } from './bridge.js';
import { RealServerError } from './real-api.js';
import { RealStore } from './real-store.js';
import type { Reply, Task, TrialResult, WorkerData } from './worker.js';

const CHECK_INTERVAL_MS = 250;
/** Loading the engine and judging are not the module's time, and are not told apart from it. */
const ALLOWANCE_MS = 20_000;

type Server = Pick<RealCluster, 'request'>;

// Kept per server, because it knows which CRDs that server has been given.
const stores = new WeakMap<Server, RealStore>();

/** Runs a module's trials against a real server, one at a time, in a worker thread. Each starts on an emptied server. */
export class RealRunner {
  private readonly store: RealStore;
  private readonly beats = new Int32Array(new SharedArrayBuffer(4));
  private worker?: Worker;
  private request?: Promise<unknown>;

  constructor(
    real: Server,
    private readonly module: WorkerData['module'],
    private readonly signal?: AbortSignal,
  ) {
    this.store = stores.get(real) ?? new RealStore(real);
    stores.set(real, this.store);
  }

  /** Throws a RealServerError if the trial cannot be run to its end. */
  async run(task: Task): Promise<TrialResult> {
    const worker = (this.worker ??= this.startWorker());
    const stop = new AbortController();
    const watchdog = this.watch(() => stop.abort('a call of the module never returned'));
    const onExit = (): void => stop.abort('the module ended its thread');
    const onAbort = (): void => stop.abort();
    this.signal?.addEventListener('abort', onAbort);
    let reply: Reply;
    try {
      this.signal?.throwIfAborted();
      worker.once('exit', onExit).postMessage(task);
      [reply] = (await once(worker, 'message', { signal: stop.signal })) as [Reply];
    } catch (error) {
      reply = {
        failure:
          typeof stop.signal.reason === 'string' ? stop.signal.reason : `its thread failed with ${String(error)}`,
      };
      await this.close();
      this.signal?.throwIfAborted();
    } finally {
      clearInterval(watchdog);
      worker.off('exit', onExit);
      this.signal?.removeEventListener('abort', onAbort);
    }
    if ('failure' in reply) throw new RealServerError(reply.failure);
    return reply;
  }

  async close(): Promise<void> {
    await this.worker?.terminate();
    this.worker = undefined;
    await this.request;
  }

  private startWorker(): Worker {
    const { port1, port2 } = new MessageChannel();
    const answered = new Int32Array(new SharedArrayBuffer(4));
    serveStore(this.store, { port: port1, answered }, (done) => {
      this.request = done.then(() => {
        this.request = undefined;
        Atomics.add(this.beats, 0, 1);
      });
    });
    const { name, version, code, digest } = this.module;
    const workerData: WorkerData = {
      module: { name, version, code, digest },
      bridge: { port: port2, answered },
      beats: this.beats,
    };
    const worker = new Worker(new URL('./worker.js', import.meta.url), {
      workerData,
      transferList: [port2],
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: limits.workerMemoryMb() },
    });
    // An error is followed by the exit, after which the next trial starts another thread.
    return worker.on('error', () => {}).on('exit', () => void (this.worker === worker && (this.worker = undefined)));
  }

  /** Calls `stalled` once neither the module nor the server has been heard from for too long. */
  private watch(stalled: () => void): NodeJS.Timeout {
    let [seen, checks] = [-1, 0];
    return setInterval(() => {
      const beats = Atomics.load(this.beats, 0);
      checks = beats === seen && !this.request ? checks + 1 : 0;
      seen = beats;
      if (checks * CHECK_INTERVAL_MS > limits.callMs() + ALLOWANCE_MS) stalled();
    }, CHECK_INTERVAL_MS);
  }
}
