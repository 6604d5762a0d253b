import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/**
 * Runs a shell command if this process ends, however it ends, before the returned function is called. A signal handler
 * would miss SIGKILL and would change how the host process exits; a pipe's closing misses nothing.
 */
export function onOwnDeath(script: string, argument: string): () => void {
  const watchdog = spawn('/bin/sh', ['-c', `read -r line || { ${script}; }`, 'relist-watchdog', argument], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: '/usr/bin:/bin' },
  });
  watchdog.on('error', () => {}).unref();
  (watchdog.stdin as Socket).on('error', () => {}).unref();
  return () => void watchdog.stdin.end('dismissed\n');
}
