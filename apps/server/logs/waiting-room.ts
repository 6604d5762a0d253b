import { Problem } from '../http/problem.js';

const MAX_WAITING = 1000;
const RECHECK_MS = 500;

/** Where requests wait for something of which there are few, in the order in which they came. */
export class WaitingRoom {
  private readonly waiting = new Set<() => void>();

  /** `purpose` completes "Too many requests wait … ". */
  constructor(private readonly purpose: string) {}

  /** Resolves at the next `wakeAll`, or after a moment. The caller then looks again. */
  async wait(): Promise<void> {
    if (this.waiting.size >= MAX_WAITING) throw new Problem(429, `Too many requests wait ${this.purpose}. Try later.`);
    if (this.waiting.size === 0) setTimeout(() => this.wakeAll(), RECHECK_MS).unref();
    await new Promise<void>((resolve) => this.waiting.add(resolve));
  }

  wakeAll(): void {
    for (const wake of this.waiting) wake();
    this.waiting.clear();
  }
}
