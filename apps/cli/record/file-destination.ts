import { open, stat } from 'node:fs/promises';
import { readHistory, type History } from '#events';
import { InputError } from '#limits';
import type { Destination } from './destination.js';

/** A new file, the end of an earlier recording, or standard output for `-`. */
export async function fileDestination(path: string): Promise<Destination> {
  const fail = (error: NodeJS.ErrnoException): never => {
    throw new InputError(`Cannot write to ${path}: ${error.code ?? error.message}.`);
  };
  if (path === '-') {
    process.stdout.on('error', () => {});
    const write = (lines: string): Promise<void> =>
      new Promise<void>((resolve, reject) =>
        process.stdout.write(lines, (error) => (error ? reject(error) : resolve())),
      ).catch(fail);
    return { existing: async () => [], write, close: async () => {} };
  }
  const info = await stat(path).catch(() => undefined);
  const size = info?.isFile() ? info.size : 0;
  const file = await open(path, 'a+', 0o600).catch(fail);
  let earlier: History | undefined;
  if (size > 0) {
    const read = async (position: number): Promise<string> =>
      (await file.read(Buffer.alloc(9), 0, 9, position)).buffer.toString();
    if ((await read(0)) !== '{"type":"') {
      await file.close();
      throw new InputError(`${path} exists and is not a recording. Give --out a new file.`);
    }
    earlier = await readHistory([path]);
    // The last line may have been cut short by a crash.
    if ((await read(size - 1))[0] !== '\n') await file.appendFile('\n').catch(fail);
  }
  return {
    existing: async (kind) => (await earlier?.state({ kind })) ?? [],
    write: (lines) => file.appendFile(lines).catch(fail),
    close: () => file.close(),
  };
}
