import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { bin, root, scratchFolder } from './cli.js';

export interface ServerOptions {
  dataFolder?: string;
  env?: NodeJS.ProcessEnv;
  args?: string[];
  /** A command that runs the server, such as `prlimit`. It must exec it. */
  wrapper?: string[];
}

export interface Answer {
  status: number;
  headers: Headers;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests assert on the shape
  body: any;
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;

/** A real `relist serve` on a free port. Paths without a leading slash are under `/api/v1/`. */
export async function startServer(options: ServerOptions = {}) {
  const dataFolder = options.dataFolder ?? scratchFolder();
  const serve = [process.execPath, bin, 'serve', '--port', '0', '--data', dataFolder, ...(options.args ?? [])];
  const [command, ...args] = [...(options.wrapper ?? []), ...serve];
  // Its descendants inherit this, which tells them from another server's.
  const tag = randomUUID();
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('RELIST_'));
  // Test files already run side by side, and a second thread would only warm up the same code again.
  const env = { ...Object.fromEntries(inherited), RELIST_THREADS: '1', TEST_TAG: tag, ...options.env };
  const child = spawn(command!, args, { cwd: root, env });
  const exited = once(child, 'close');
  let output = '';
  child.stderr.on('data', (chunk) => (output += chunk));
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', (chunk) => {
      output += chunk;
      const found = /listening on (\S+)\n/.exec(output);
      if (found) resolve(found[1]!);
    });
    exited.then(() => reject(new Error(`relist serve stopped:\n${output}`)), reject);
  });

  /** A request that fails because the server died says nothing of why. */
  async function explainSilence(error: Error): Promise<never> {
    if (!child.killed) {
      await Promise.race([exited, delay(1000)]);
      error.message += `\nThe server's exit: ${child.exitCode ?? child.signalCode}. Its output ends:\n${output.slice(-3000)}`;
    }
    throw error;
  }

  async function request(method: string, path: string, body?: unknown, headers = {}): Promise<Answer> {
    const raw = body === undefined || typeof body === 'string' || ArrayBuffer.isView(body) || body instanceof FormData;
    const token = options.env?.RELIST_TOKEN;
    const response = await fetch(path.startsWith('/') ? url + path : `${url}/api/v1/${path}`, {
      method,
      body: raw ? (body as RequestInit['body']) : JSON.stringify(body),
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(!raw && { 'content-type': 'application/json' }),
        ...headers,
      },
    }).catch(explainSilence);
    const text = await response.text();
    const isJson = text !== '' && /json/.test(response.headers.get('content-type') ?? '');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  /** Ends the process and keeps the data. */
  async function kill(signal: NodeJS.Signals = 'SIGKILL') {
    child.kill(signal);
    await exited;
    return child.exitCode;
  }

  return {
    url,
    dataFolder,
    pid: child.pid!,
    tag,
    output: () => output,
    request,
    get: (path: string) => request('GET', path),
    post: (path: string, body?: unknown) => request('POST', path, body),
    patch: (path: string, body?: unknown) => request('PATCH', path, body),
    delete: (path: string) => request('DELETE', path),
    /** Uploads a file, and gives the new log's id. */
    async upload(file: string, query = `name=${basename(file)}`): Promise<string> {
      const { status, body } = await request('POST', `logs?${query}`, readFileSync(file));
      if (status !== 201) throw new Error(`The upload got ${status}: ${JSON.stringify(body)}`);
      return body.id;
    },
    kill,
    /** Ends the process, and removes the data unless the caller chose its folder. */
    async stop() {
      await kill('SIGTERM');
      if (!options.dataFolder) rmSync(dataFolder, { recursive: true, force: true });
    },
  };
}
