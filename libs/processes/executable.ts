import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The first program of that name in `folders`, and then on PATH. */
export function findExecutable(name: string, folders: (string | undefined)[] = []): string | undefined {
  return [...folders, ...(process.env.PATH ?? '').split(delimiter)]
    .flatMap((folder) => (folder ? [resolve(folder, name)] : []))
    .find(isExecutable);
}
