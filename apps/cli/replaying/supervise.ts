import { constants } from 'node:os';
import type { RunControl } from '#replay';
import { formatDivergences } from '#reporting';
import { ProgressLine } from './progress.js';

/**
 * Runs the engine with progress shown. The first Ctrl-C lets it stop what it started, and the second does not wait.
 * Returns nothing if it was interrupted, having set the exit code as a shell would.
 */
export async function supervise<T>(
  work: (control: RunControl) => Promise<T>,
  threads?: number,
): Promise<T | undefined> {
  const progress = new ProgressLine();
  const abort = new AbortController();
  const interrupt = (signal: NodeJS.Signals): void => {
    process.exitCode = 128 + constants.signals[signal];
    if (abort.signal.aborted) process.exit();
    progress.clear();
    const { divergences } = progress;
    console.error(
      divergences.length > 0 ? `Interrupted. Found so far:\n\n${formatDivergences(divergences)}` : 'Interrupted.',
    );
    abort.abort();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    const result = await work({ signal: abort.signal, onProgress: progress.onProgress, threads });
    return abort.signal.aborted ? undefined : result;
  } catch (error) {
    if (!abort.signal.aborted) throw error;
    return undefined;
  } finally {
    progress.clear();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}
