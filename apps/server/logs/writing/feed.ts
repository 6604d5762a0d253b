import { limits } from '#limits';
import { Turns } from '../../database/turns.js';
import { Problem } from '../../http/problem.js';
import type { Upload } from '../upload.js';
import { piecesOf } from './pieces.js';
import type { Piece } from './protocol.js';

/** Reads an upload from its client as fast as a writer asks for it, and no faster. */
export class Feed {
  /** Why it ended early. A writer may take that for a damaged file, and go on. */
  failure: unknown;
  private readonly turns = new Turns();
  private readonly pieces: AsyncIterator<Piece, undefined>;
  private wait: { sinceMs: number; idleTimer: NodeJS.Timeout; fail(reason: unknown): void } | undefined;

  constructor(upload: Upload) {
    this.pieces = piecesOf(upload, () => this.wait?.idleTimer.refresh());
  }

  /** How long the client has been taking over the piece that is wanted now. */
  get waitedMs(): number {
    return this.wait ? performance.now() - this.wait.sinceMs : 0;
  }

  next(): Promise<Piece | undefined> {
    return this.turns.take(async () => {
      if (this.failure) throw this.failure;
      try {
        return await this.fromClient();
      } catch (error) {
        this.failure ??= error;
        throw error;
      } finally {
        clearTimeout(this.wait?.idleTimer);
        this.wait = undefined;
      }
    });
  }

  /** Fails the read that is waiting, and every later one. */
  stop(reason: Error): void {
    this.failure ??= reason;
    this.wait?.fail(reason);
  }

  private fromClient(): Promise<Piece | undefined> {
    const idleMs = limits.idleMs();
    const onIdle = (): void =>
      this.stop(
        new Problem(408, `Nothing arrived for ${idleMs / 1000} s (RELIST_MAX_IDLE_MS), so nothing was stored.`),
      );
    return new Promise((resolve, fail) => {
      this.wait = { sinceMs: performance.now(), idleTimer: setTimeout(onIdle, idleMs).unref(), fail };
      this.pieces.next().then(({ value }) => resolve(value), fail);
    });
  }
}
