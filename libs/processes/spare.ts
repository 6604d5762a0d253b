import type { GuardedProcess } from './guarded-process.js';

const IDLE_MS = 30_000;

type Child = GuardedProcess & { setAwaited(isAwaited: boolean): void };

/** Keeps one idle child for a while, since starting another takes longer than a small job does. */
export class Spare<T extends Child> {
  private kept: T | undefined;
  private timer: NodeJS.Timeout | undefined;

  take(): T | undefined {
    const child = this.kept;
    this.kept = undefined;
    clearTimeout(this.timer);
    process.off('beforeExit', this.dismiss);
    child?.setAwaited(true);
    return child?.ending === undefined ? child : undefined;
  }

  keep(child: T): void {
    this.dismiss();
    this.kept = child;
    child.setAwaited(false);
    this.timer = setTimeout(this.dismiss, IDLE_MS).unref();
    // Only a child that was waited for counts in what `time` says of a command.
    process.once('beforeExit', this.dismiss);
  }

  private readonly dismiss = (): void => {
    void this.take()?.stop();
  };
}
