import { execFile } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const bin = join(root, 'bin/relist.js');
export const exampleLog = (name: string) => join(root, 'examples/logs', name);
export const scratchFolder = () => mkdtempSync(join(tmpdir(), 'relist-test-'));

export function relist(
  args: string[],
  options: { env?: NodeJS.ProcessEnv; cwd?: string; input?: string | Buffer } = {},
) {
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    const settings = { cwd: options.cwd ?? root, env: { ...process.env, ...options.env }, maxBuffer: 2 ** 28 };
    const child = execFile(process.execPath, [bin, ...args], settings, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin?.on('error', () => {}).end(options.input);
  });
}
