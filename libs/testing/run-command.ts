// The engine runs in a process of its own, out of reach of a test runner's module loader, mocks and fake timers.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Report } from '../replay/report.js';
import { formatReport, shellCommand } from '../reporting/index.js';
import { DivergenceError } from './divergence-error.js';

export interface CommonOptions {
  cluster?: 'simulated' | 'real';
  allowNetwork?: boolean;
  /** Count a divergence of severity `warning` as a failure too. */
  failOnWarnings?: boolean;
  /** Stops the run. */
  signal?: AbortSignal;
}

const CLI = fileURLToPath(new URL('../../../bin/relist.js', import.meta.url));

function flagsOf(options: object): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
    if (value === undefined || value === false) return [];
    return value === true ? [flag] : [value].flat().flatMap((item) => [flag, String(item)]);
  });
}

export async function runCommand<T extends CommonOptions>(
  command: string,
  paths: string[],
  { failOnWarnings, signal, ...options }: T,
): Promise<{ report: Report; failure?: DivergenceError }> {
  const words = [command, ...paths.map((path) => (path.startsWith('-') ? resolve(path) : path)), ...flagsOf(options)];
  const child = spawn(process.execPath, [CLI, ...words, '--json'], { stdio: ['ignore', 'pipe', 'pipe'], signal });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const rerun = shellCommand(['npx', 'relist', ...words]);
  if (!stdout) throw new Error(`${stderr.trim() || `Relist ended with code ${code}.`}\n  while running: ${rerun}`);

  const report: Report = JSON.parse(stdout);
  if (code === 0 && !(failOnWarnings && report.divergences.length > 0)) return { report };
  return { report, failure: new DivergenceError(`\n${formatReport(report, { rerun })}`, report) };
}
