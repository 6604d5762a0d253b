import { EventEmitter, once } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { RunProgress } from '../views.js';

/** Spares this process from waiting for its next look at the database. Other servers learn by looking. */
@Injectable()
export class RunSignals extends EventEmitter {
  /** Fresher than the stored progress, for the runs that this process holds. */
  readonly progress = new Map<string, RunProgress>();

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  queued(): void {
    this.emit('queued');
  }

  finished(id: string): void {
    this.emit(`finished ${id}`);
  }

  async untilFinished(id: string, timeoutMs: number): Promise<void> {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), timeoutMs);
    await once(this, `finished ${id}`, { signal: timeout.signal }).catch(() => {});
    clearTimeout(timer);
  }
}
