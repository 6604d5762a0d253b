import type { ServiceLog } from '../logger.js';

/** Runs `work` again and again, never twice at once. A failure is logged, and the next round tries again. */
export class Poller {
  private stopped = false;
  private woken = false;
  private endPause?: () => void;
  private loop?: Promise<void>;

  constructor(
    private readonly name: string,
    private readonly intervalMs: number,
    private readonly log: ServiceLog,
    private readonly work: () => Promise<void>,
  ) {}

  start(): void {
    this.loop = this.run();
  }

  /** Starts the next round as soon as the current one is over. */
  wake(): void {
    this.woken = true;
    this.endPause?.();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.wake();
    await this.loop;
  }

  private async run(): Promise<void> {
    let failing = false;
    while (!this.stopped) {
      this.woken = false;
      try {
        await this.work();
        failing = false;
      } catch (error) {
        // Once per outage, rather than several times a second.
        if (!failing) this.log.error(`${this.name} failed`, { error });
        failing = true;
      }
      if (!this.woken) await this.pause();
    }
  }

  private async pause(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.endPause = resolve;
      timer = setTimeout(resolve, this.intervalMs);
    });
    clearTimeout(timer);
  }
}
