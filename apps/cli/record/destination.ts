import type { KubeObject } from '#kube';

/** Where a recording goes. */
export interface Destination {
  /** The objects of a kind that it already holds, so that a restart can tell which went in the meantime. */
  existing(groupKind: string): Promise<KubeObject[]>;
  /** Resolves once the lines are safe. */
  write(lines: string): Promise<void>;
  close(): Promise<void>;
}

const MAX_WAITING_LENGTH = 4 * 2 ** 20;

/** Writes one batch at a time, made of whatever came during the last. Past a bound, `add` waits. */
export class Batcher {
  failure?: unknown;
  private waiting = '';
  private writing?: Promise<void>;

  constructor(
    private readonly destination: Destination,
    private readonly onFailure: () => void,
  ) {}

  async add(line: string): Promise<void> {
    if (this.failure) return;
    this.waiting += `${line}\n`;
    this.writing ??= this.drain();
    if (this.waiting.length > MAX_WAITING_LENGTH) await this.writing;
  }

  async flush(): Promise<void> {
    await this.writing;
    if (this.failure) throw this.failure;
  }

  private async drain(): Promise<void> {
    try {
      while (this.waiting !== '') {
        const lines = this.waiting;
        this.waiting = '';
        await this.destination.write(lines);
      }
    } catch (error) {
      this.failure = error;
      this.onFailure();
    }
    this.writing = undefined;
  }
}
