import { setTimeout as delay } from 'node:timers/promises';
import type { Answerer } from '#confirm';
import { NodeChild, Spare } from '#processes';
import type { Description } from '../modules/evaluate.js';
import type { Attempt, HostSettings, HostSide, HostTask, PoolSide } from './host-protocol.js';
import { Journal } from './journal.js';
import type { Outcome, ReplayJob } from './tasks.js';

/** A baseline's objects last, from which V8 would conclude that a trial's do too, and make them in the old generation. */
const NODE_FLAGS = ['--no-allocation-site-pretenuring'];

const PIECE_BYTES = 2 ** 20;
/** How long a cancelled task gets to stop the programs that it started, and a thread to end. */
const GRACE_MS = 1000;
/** What an idle process holds counts against the next pool's limit, so one that holds more is not kept. */
const MOST_IDLE_MB = 128;

class HostProcess extends NodeChild<HostSide, PoolSide> {
  readonly journal = new Journal(this.notes);

  constructor() {
    super(new URL('./thread-host.js', import.meta.url), NODE_FLAGS);
  }
}

const spare = new Spare<HostProcess>();

const ignore = (): void => {};

/** A pool's hold on the process that runs its threads. Once that process has died, every call fails with `ChildDied`. */
export class Host {
  private readonly process = spare.take() ?? new HostProcess();
  private readonly jobs = new Map<string, { sent: Promise<void>; tasks: number }>();
  private unanswered = 0;
  private isSpoiled = false;

  constructor(
    readonly settings: HostSettings,
    askRealCluster?: Answerer,
  ) {
    this.process.answerWith(askRealCluster && { askRealCluster });
    this.process.remote.open(settings).catch(ignore);
  }

  get journal(): Journal {
    return this.process.journal;
  }

  describe(code: string, digest: string): Promise<Attempt<Description[]>> {
    return this.track(this.process.remote.describe(code, digest));
  }

  async run(job: ReplayJob, task: Omit<HostTask, 'jobId'>): Promise<Attempt<Outcome<unknown>>> {
    const held = this.jobs.get(job.id) ?? { sent: this.send(job), tasks: 0 };
    this.jobs.set(job.id, held);
    held.tasks++;
    try {
      return await this.track(held.sent.then(() => this.process.remote.run({ ...task, jobId: job.id })));
    } finally {
      held.tasks--;
    }
  }

  cancel(): void {
    this.process.remote.cancel().catch(ignore);
    setTimeout(() => void this.process.stop(), GRACE_MS).unref();
    this.isSpoiled = true;
  }

  /** Keeps the process for the next pool only if nothing went wrong in it. */
  async close(): Promise<void> {
    if (this.unanswered === 0 && !this.isSpoiled) {
      const closing = this.process.remote.close().catch(() => Infinity);
      const leftMb = await Promise.race([closing, delay(GRACE_MS, Infinity, { ref: false })]);
      if (leftMb <= MOST_IDLE_MB) return spare.keep(this.process);
    }
    await this.process.stop();
  }

  private async track<T>(trying: Promise<Attempt<T>>): Promise<Attempt<T>> {
    this.unanswered++;
    try {
      const attempt = await trying;
      if (!('value' in attempt)) this.isSpoiled = true;
      return attempt;
    } finally {
      this.unanswered--;
    }
  }

  /** The jobs that no task is using make room for the new one. */
  private async send(job: ReplayJob): Promise<void> {
    const { remote } = this.process;
    for (const [id, { tasks }] of this.jobs) {
      if (tasks > 0) continue;
      this.jobs.delete(id);
      remote.forgetJob(id).catch(ignore);
    }
    const bytes = Buffer.from(JSON.stringify(job));
    for (let offset = 0; offset < bytes.length; offset += PIECE_BYTES)
      await remote.addToJob(job.id, bytes.length, offset, bytes.subarray(offset, offset + PIECE_BYTES));
  }
}
