import { LimitError, limits } from '#limits';
import { ChildDied, type Methods, NodeChild, type Remote } from '#processes';
import { Problem } from '../http/problem.js';

const IDLE_MS = 10 * 60_000;
/** V8 would let a heap grow to as much as four times what is in use before it collects. */
const HEAP_GROWING_PERCENT = 20;

export function stopping(): Problem {
  return new Problem(503, 'The server is stopping.');
}

/** A child that reads or writes logs. It is a process, since a thread that runs out of memory can abort the server. */
export class LogProcess<Theirs, Ours extends Methods<Ours>> extends NodeChild<Theirs, Ours> {
  /** Calls of `use` that have not ended. */
  users = 0;
  private usersAtEnd = 0;
  private isDismissed = false;
  private idleTimer?: NodeJS.Timeout;

  /** `moreFlags` are for Node, and take precedence. */
  constructor(entry: URL, server: Ours, moreFlags: string[] = []) {
    super(entry, [
      `--max-old-space-size=${limits.workerMemoryMb()}`,
      `--heap-growing-percent=${HEAP_GROWING_PERCENT}`,
      ...moreFlags,
    ]);
    this.answerWith(server);
    this.child.once('exit', () => (this.usersAtEnd = this.users));
  }

  get isUsable(): boolean {
    return !this.isDismissed && this.ending === undefined;
  }

  /** With `isShared`, others' work may be what exhausted the memory, and then the client is told to try again. */
  async use<T>(work: (remote: Remote<Theirs>) => Promise<T>, { isShared = false } = {}): Promise<T> {
    clearTimeout(this.idleTimer);
    this.users++;
    try {
      return await work(this.remote);
    } catch (error) {
      if (!(error instanceof ChildDied)) throw error;
      if (this.isDismissed) throw stopping();
      if (error.isOutOfMemory && !(isShared && this.usersAtEnd > 1))
        throw new LimitError(
          `The log needs more than ${limits.workerMemoryMb()} MiB of memory. Raise RELIST_MAX_WORKER_MEMORY_MB.`,
        );
      throw new Problem(503, `The process that worked on the log ${error.message}. Try again.`);
    } finally {
      this.users--;
      if (this.users === 0) this.idleTimer = setTimeout(() => void this.dismiss(), IDLE_MS).unref();
    }
  }

  dismiss(): Promise<void> {
    this.isDismissed = true;
    clearTimeout(this.idleTimer);
    return this.stop();
  }
}
