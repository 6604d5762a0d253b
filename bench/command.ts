import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Report } from '#replay';
import { watchPeakMib } from './process-usage.js';

export const THIS_CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const ONE_PASS = ['--reconciler', 'tailscale-ingress@fixed', '--trials', '1', '--perturb', 'none'];

export interface Timed {
  seconds: number;
  peakMib: number;
  report: Report;
}

/** Times `relist replay` from its start to its exit, as a user would. */
export async function timeReplay(log: string, options: string[], checkout = THIS_CHECKOUT): Promise<Timed> {
  const folder = mkdtempSync(join(tmpdir(), 'relist-bench-'));
  try {
    const file = join(folder, 'log.jsonl');
    writeFileSync(file, log);
    const startedMs = performance.now();
    const words = [join(checkout, 'bin/relist.js'), 'replay', file, '--json', ...options];
    const child = spawn(process.execPath, words, { cwd: checkout });
    const peakMib = watchPeakMib(child.pid!);
    const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    if (!output) throw new Error(`The benchmark's replay failed: ${errors}`);
    return {
      seconds: (performance.now() - startedMs) / 1000,
      peakMib: peakMib(),
      report: JSON.parse(output) as Report,
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
