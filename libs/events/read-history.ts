import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { InputError } from '#limits';
import { History } from './history/history.js';
import { Ingest } from './ingest.js';
import type { Bytes } from './input/peek.js';
import { LocalStore } from './local-store.js';
import { printable } from './printable.js';
import { documentation, isDocumentation, UnusableFile } from './unusable.js';

export interface ReadOptions {
  keepSecrets?: boolean;
  /** Which of the clusters in an export to read. */
  sourceCluster?: string;
  onProgress?: (records: number) => void;
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
};

/** An `InputError` in place of the system's own, and any other error as it is. */
export function explainFileError(error: unknown, path: string): unknown {
  const { code, syscall, path: failed = path } = error as NodeJS.ErrnoException;
  return code && syscall ? new InputError(`Cannot read ${printable(failed)}: ${FILE_PROBLEMS[code] ?? code}.`) : error;
}

/** One history from files, folders and `-` for standard input, in any formats. */
export async function readHistory(paths: readonly string[], options: ReadOptions = {}): Promise<History> {
  const [ingest, store] = [new Ingest({ ...options, keyByFile: true }), new LocalStore()];
  const read = async (bytes: Bytes, name: string): Promise<void> => {
    for await (const batch of ingest.read(bytes, name)) store.add(batch);
  };
  const readFile = (path: string): Promise<void> => read(createReadStream(path, { highWaterMark: 256 * 1024 }), path);
  for (const path of paths) {
    try {
      if (path === '-') await read(process.stdin, 'stdin');
      else if ((await stat(path)).isDirectory()) await readFolder(path, readFile, ingest);
      else if (isDocumentation(path) && !paths.every(isDocumentation)) ingest.passOver(documentation(path));
      else await readFile(path);
    } catch (error) {
      throw explainFileError(error, path);
    }
  }
  ingest.finish();
  return History.open(store, ingest.tally, ingest.takeKubernetesEvents());
}

export async function historyOfText(
  text: string | Uint8Array,
  fileName = 'log',
  options: ReadOptions = {},
): Promise<History> {
  const [ingest, store] = [new Ingest(options), new LocalStore()];
  for await (const batch of ingest.read(Readable.from([Buffer.from(text)]), fileName)) store.add(batch);
  ingest.finish();
  return History.open(store, ingest.tally, ingest.takeKubernetesEvents());
}

async function readFolder(folder: string, readFile: (path: string) => Promise<void>, ingest: Ingest): Promise<void> {
  let isUsable = false;
  for await (const path of filesIn(folder)) {
    try {
      if (isDocumentation(path)) throw documentation(path);
      await readFile(path);
      isUsable = true;
    } catch (error) {
      if (!(error instanceof UnusableFile)) throw error;
      ingest.passOver(error);
    }
  }
  if (!isUsable) throw new UnusableFile(folder, 'is a folder with no log in it');
}

/** In the order of their names, with numbers by value. Hidden entries and links to folders are left alone. */
export async function* filesIn(folder: string): AsyncIterable<string> {
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.') || entry.name === '__MACOSX') continue;
    if (entry.isDirectory()) yield* filesIn(path);
    else if (entry.isFile() || (await stat(path).catch(() => undefined))?.isFile()) yield path;
  }
}
