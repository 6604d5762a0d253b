import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Piscina } from 'piscina';
import type { Bridge } from '#confirm';
import { InputError, limits } from '#limits';
import type { Description } from '../modules/evaluate.js';
import type { RunControl } from '../options.js';
import { createHeartbeat, Slot, type FatalCall } from './heartbeat.js';
import type { Executor, Outcome, ReplayJob, TaskName, Tasks, TaskValue } from './tasks.js';
import type { Reply } from './worker.js';

const MOST_THREADS = 8;
const MOST_DEATHS = 2;
/** How long a cancelled task gets to stop the programs that it started, before its thread is ended. */
const CANCEL_GRACE_MS = 1000;
/** A call that waits for a real server may have to wait for a CRD to be served. */
const REAL_SERVER_ALLOWANCE_MS = 60_000;

class WorkerDied extends Error {
  constructor(readonly fatal: FatalCall) {
    super(fatal.what);
  }
}

/** Runs modules off the main thread, under limits of time and memory. That isolates faults; it is no sandbox. */
export class WorkerPool implements Executor {
  readonly threads: number;
  private readonly piscina: Piscina;
  private readonly encoded = new WeakMap<ReplayJob, Uint8Array>();

  /** With `openBridge`, trials run on a real API server. */
  constructor(
    private readonly control: Pick<RunControl, 'signal' | 'threads'> = {},
    private readonly openBridge?: () => Bridge,
  ) {
    this.threads = control.threads ?? Math.min(availableParallelism(), MOST_THREADS);
    this.piscina = new Piscina({
      filename: fileURLToPath(new URL('./worker.js', import.meta.url)),
      minThreads: 0,
      maxThreads: this.threads,
      idleTimeout: 60_000,
      atomics: 'disabled',
      recordTiming: false,
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: limits.workerMemoryMb(), maxYoungGenerationSizeMb: 96 },
    });
    // A thread that dies between tasks is replaced; one that dies in a task fails that task.
    this.piscina.on('error', () => {});
  }

  static async describe(code: string, digest: string): Promise<Description[]> {
    const pool = new WorkerPool({ threads: 1 });
    try {
      return await pool.watched<Description[]>({ code, digest }, 'describeModule');
    } catch (error) {
      throw error instanceof WorkerDied ? new InputError(`while loading, it ${error.fatal.what}`) : error;
    } finally {
      await pool.close();
    }
  }

  async run<N extends TaskName>(
    job: ReplayJob,
    name: N,
    ...args: Parameters<Tasks[N]>
  ): Promise<Outcome<TaskValue<N>>> {
    let fatal: FatalCall | undefined;
    for (let deaths = 0; ; deaths++) {
      try {
        return await this.watched({ jobId: job.id, job: this.encode(job), name, args, fatal }, 'default');
      } catch (error) {
        if (!(error instanceof WorkerDied)) throw error;
        if (deaths === MOST_DEATHS)
          throw new InputError(
            `The module ${error.fatal.what}, each time at another point, so no trial could be finished.`,
          );
        fatal = error.fatal;
      }
    }
  }

  close(): Promise<void> {
    return this.piscina.destroy();
  }

  private encode(job: ReplayJob): Uint8Array {
    if (!this.encoded.has(job)) {
      const json = JSON.stringify(job);
      const bytes = Buffer.from(new SharedArrayBuffer(Buffer.byteLength(json)));
      bytes.write(json);
      this.encoded.set(job, bytes);
    }
    return this.encoded.get(job)!;
  }

  private async watched<T>(message: object, name: string): Promise<T> {
    const { signal } = this.control;
    signal?.throwIfAborted();
    const heartbeat = createHeartbeat();
    const stop = new AbortController();
    const bridge = this.openBridge?.();
    const watchdog = watch(heartbeat, limits.callMs() + (bridge ? REAL_SERVER_ALLOWANCE_MS : 0), () => stop.abort());
    let grace: NodeJS.Timeout | undefined;
    const abort = (): void => {
      Atomics.store(heartbeat, Slot.cancelled, 1);
      grace = setTimeout(() => stop.abort(), CANCEL_GRACE_MS);
    };
    signal?.addEventListener('abort', abort);
    let reply: Reply<T>;
    try {
      const options = { name, signal: stop.signal, transferList: bridge && [bridge.port] };
      reply = (await this.piscina.run({ ...message, heartbeat, bridge }, options as object)) as Reply<T>;
    } catch (error) {
      signal?.throwIfAborted();
      throw deathOf(error as NodeJS.ErrnoException, heartbeat, stop.signal.aborted);
    } finally {
      clearInterval(watchdog);
      clearTimeout(grace);
      signal?.removeEventListener('abort', abort);
    }
    signal?.throwIfAborted();
    if ('badInput' in reply) throw new InputError(reply.badInput);
    return reply.value;
  }
}

/** Calls `stalled` once the worker has been in one call for longer than the limit. */
function watch(heartbeat: Int32Array, limitMs: number, stalled: () => void): NodeJS.Timeout {
  const intervalMs = Math.min(250, limitMs / 4);
  // Counting checks, not reading the clock, keeps a laptop's sleep from looking like a call that never returns.
  let beats = -1;
  let checks = 0;
  return setInterval(() => {
    const now = Atomics.load(heartbeat, Slot.beats);
    checks = now === beats && Atomics.load(heartbeat, Slot.inCall) === 1 ? checks + 1 : 0;
    beats = now;
    if (checks * intervalMs >= limitMs) stalled();
  }, intervalMs);
}

function deathOf(error: NodeJS.ErrnoException, heartbeat: Int32Array, stalled: boolean): Error {
  const died = (cause: string, what: string): WorkerDied =>
    new WorkerDied({ run: heartbeat[Slot.run]!, call: heartbeat[Slot.call]!, cause, what });
  if (stalled) return died('never-returns', `did not return within ${limits.callMs() / 1000} s (RELIST_MAX_CALL_MS)`);
  const inCall = heartbeat[Slot.inCall] === 1;
  if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') {
    const what = `ran out of its ${limits.workerMemoryMb()} MB of memory (RELIST_MAX_WORKER_MEMORY_MB)`;
    return inCall
      ? died('out-of-memory', what)
      : new InputError(`The replay ${what}. Raise the limit, or narrow it with --from, --to or --namespace.`);
  }
  return inCall && !/Terminating worker/.test(error.message)
    ? died('exit', `ended its process (${error.message})`)
    : error;
}
