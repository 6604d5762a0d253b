import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { bin } from './cli.js';
import { freePort } from './postgres.js';

async function startProcess(command: string, args: string[], ready: RegExp, env: NodeJS.ProcessEnv = {}) {
  const tag = randomUUID();
  const child = spawn(command, args, { env: { PATH: process.env.PATH, TEST_TAG: tag, ...env } });
  const exited = once(child, 'close');
  let output = '';
  await new Promise<void>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (chunk) => ready.test((output += chunk)) && resolve());
    exited.then(() => reject(new Error(`${command} stopped:\n${output}`)), reject);
  });
  return {
    pid: child.pid!,
    tag,
    output: () => output,
    async stop(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      await exited;
      return child.exitCode;
    },
  };
}

/** A Redis of the test's own, which keeps nothing on disk. */
export async function startRedis(port?: number) {
  port ??= await freePort();
  const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--appendonly', 'no'];
  return { ...(await startProcess('redis-server', args, /Ready to accept/)), port, url: `redis://127.0.0.1:${port}` };
}

export function startWorker(env: NodeJS.ProcessEnv) {
  return startProcess(process.execPath, [bin, 'worker'], /waiting for trials/, env);
}
