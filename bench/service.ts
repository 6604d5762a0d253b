// A real `relist serve`, and requests to it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const BIN = fileURLToPath(new URL('../../bin/relist.js', import.meta.url));

export async function serve(dataFolder: string): Promise<{ api: string; pid: number; stop(): Promise<unknown> }> {
  const args = [BIN, 'serve', '--port', '0', '--data', dataFolder];
  const child = spawn(process.execPath, args, { env: { RELIST_LOG_LEVEL: 'warn' }, stdio: ['ignore', 'pipe', 2] });
  const closed = once(child, 'close');
  for await (const line of createInterface(child.stdout!))
    return { api: `${line.split(' ').at(-1)}/api/v1`, pid: child.pid!, stop: () => (child.kill(), closed) };
  throw new Error('relist serve did not start.');
}

export async function timed<T>(work: () => Promise<T>): Promise<[number, T]> {
  const startMs = performance.now();
  const result = await work();
  return [performance.now() - startMs, result];
}

export async function get<T = { items: unknown[]; next: string | null }>(
  url: string,
  options?: RequestInit,
): Promise<T> {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${url}: ${await response.text()}`);
  return (await response.json()) as T;
}

export async function upload(api: string, path: string): Promise<{ id: string; events: number; records: number }> {
  const sending = request(`${api}/logs`, { method: 'POST', headers: { 'content-length': statSync(path).size } });
  createReadStream(path, { highWaterMark: 2 ** 20 }).pipe(sending);
  const [response] = (await once(sending, 'response')) as [IncomingMessage];
  const body = await json(response);
  if (response.statusCode !== 201) throw new Error(`The upload failed: ${JSON.stringify(body)}`);
  return body as never;
}
