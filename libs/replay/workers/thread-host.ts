// The child process that holds a pool's threads. Its main thread runs none of the user's code, so it is always free
// to watch the clock and the memory. What the threads of one pool share, such as a job, is kept here.
import { fileURLToPath } from 'node:url';
import { Piscina } from 'piscina';
import { InputError } from '#limits';
import { connectToParent, dieAtOnce, type Remote } from '#processes';
import { createHeartbeat, Slot } from './heartbeat.js';
import type { Attempt, HostSettings, HostSide, PoolSide } from './host-protocol.js';
import { MB, noteExhaustion, noteTaskEnd, type MemoryKind } from './journal.js';
import type { Reply } from './worker.js';

const MEMORY_CHECK_MS = 20;
const MOST_YOUNG_GENERATION_MB = 96;
/** A call that waits for a real server may have to wait for a CRD to be served. */
const REAL_SERVER_ALLOWANCE_MS = 60_000;

/** The threads of one pool. */
class Threads {
  /** Shared memory spares a copy of the log for each task. */
  readonly jobs = new Map<string, Uint8Array>();
  private readonly heartbeats = new Set<Int32Array>();
  private readonly piscina: Piscina;
  private readonly memoryWatch: NodeJS.Timeout;

  constructor(private readonly settings: HostSettings) {
    const { threads, heapMb, residentMb } = settings;
    this.piscina = new Piscina({
      filename: fileURLToPath(new URL('./worker.js', import.meta.url)),
      minThreads: 0,
      maxThreads: threads,
      idleTimeout: 60_000,
      atomics: 'disabled',
      recordTiming: false,
      execArgv: [],
      resourceLimits: {
        maxOldGenerationSizeMb: heapMb,
        maxYoungGenerationSizeMb: Math.min(MOST_YOUNG_GENERATION_MB, Math.ceil(residentMb / 16)),
      },
    });
    // A thread that dies between tasks is replaced; one that dies in a task fails that task.
    this.piscina.on('error', () => {});
    // V8 bounds only a heap. Buffers and WebAssembly's memory show in the resident size alone.
    this.memoryWatch = setInterval(() => {
      const usedMb = process.memoryUsage.rss() / MB;
      if (usedMb > residentMb) dieOfExhaustion('resident', usedMb);
    }, MEMORY_CHECK_MS);
  }

  async attempt<T>(message: object, exportName: string): Promise<Attempt<T>> {
    const { callMs, heapMb, isJournaled, usesRealCluster } = this.settings;
    const heartbeat = createHeartbeat();
    this.heartbeats.add(heartbeat);
    const bridge = usesRealCluster ? (await import('#confirm')).openBridge(pool.askRealCluster) : undefined;
    const stall = new AbortController();
    const watchdog = watch(heartbeat, callMs + (bridge ? REAL_SERVER_ALLOWANCE_MS : 0), () => stall.abort());
    let reply: Reply<T>;
    try {
      const options = { name: exportName, signal: stall.signal, transferList: bridge && [bridge.port] };
      reply = await this.piscina.run({ ...message, heartbeat, bridge, isJournaled }, options as object);
    } catch (error) {
      const { code, message: reason } = error as NodeJS.ErrnoException;
      if (code === 'ERR_WORKER_OUT_OF_MEMORY') dieOfExhaustion('heap', heapMb);
      const address = { run: heartbeat[Slot.run]!, call: heartbeat[Slot.call]! };
      if (stall.signal.aborted) {
        const what = `did not return within ${callMs / 1000} s (RELIST_MAX_CALL_MS)`;
        return { fatal: { ...address, cause: 'never-returns', what } };
      }
      if (heartbeat[Slot.inCall] === 0) return { death: `lost its thread (${reason})` };
      return { fatal: { ...address, cause: 'exit', what: `ended its process (${reason})` } };
    } finally {
      clearInterval(watchdog);
      this.heartbeats.delete(heartbeat);
      if (isJournaled) noteTaskEnd();
    }
    if ('badInput' in reply) throw new InputError(reply.badInput);
    if ('error' in reply) throw reply.error;
    return reply;
  }

  cancel(): void {
    for (const heartbeat of this.heartbeats) Atomics.store(heartbeat, Slot.cancelled, 1);
  }

  async close(): Promise<void> {
    await this.piscina.destroy();
    clearInterval(this.memoryWatch);
    this.jobs.clear();
  }
}

function dieOfExhaustion(memory: MemoryKind, usedMb: number): void {
  noteExhaustion(memory, usedMb);
  dieAtOnce();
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

let threads: Threads;

const pool: Remote<PoolSide> = connectToParent<PoolSide, HostSide>({
  open(settings) {
    threads = new Threads(settings);
  },
  addToJob(jobId, totalBytes, offset, piece) {
    if (offset === 0) threads.jobs.set(jobId, new Uint8Array(new SharedArrayBuffer(totalBytes)));
    threads.jobs.get(jobId)?.set(piece, offset);
  },
  forgetJob(jobId) {
    threads.jobs.delete(jobId);
  },
  describe: (code, digest) => threads.attempt({ code, digest }, 'describeModule'),
  run: (task) => threads.attempt({ ...task, job: threads.jobs.get(task.jobId) }, 'default'),
  cancel: () => threads.cancel(),
  async close() {
    await threads.close();
    return process.memoryUsage.rss() / MB;
  },
});
