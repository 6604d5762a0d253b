import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onOwnDeath } from './watchdog.js';

export interface ScratchFolder {
  path: string;
  remove(): void;
}

/** A private temporary folder, which goes away with this process at the latest. */
export function scratchFolder(prefix: string): ScratchFolder {
  const path = mkdtempSync(join(tmpdir(), prefix));
  // The pause lets the processes that write there die first.
  const dismiss = onOwnDeath('sleep 1; rm -rf -- "$1"', path);
  return {
    path,
    remove: () => {
      rmSync(path, { recursive: true, force: true, maxRetries: 3 });
      dismiss();
    },
  };
}
