import { accessSync, constants, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '#limits';

function attempt<T>(what: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const { errno, message } = error as NodeJS.ErrnoException;
    throw new InputError(`Cannot ${what}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? message}.`);
  }
}

/** Reads and parses a file that the user named. A refusal names the file. */
export function parseFile<T>(path: string, parse: (text: string) => T): T {
  const text = attempt(`read ${path}`, () => readFileSync(path, 'utf8')).replace(/^\ufeff/, '');
  try {
    return parse(text);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${path}: ${error.message}`) : error;
  }
}

/** Fails before a long run rather than after it. */
export function prepareFolder(folder: string): void {
  attempt(`write to the folder ${folder}`, () => {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  });
}

export function prepareFile(path: string): void {
  prepareFolder(dirname(path));
  if (existsSync(path) && statSync(path).isDirectory()) throw new InputError(`${path} is a folder. Name a file.`);
}

export function writeFile(path: string, text: string): void {
  attempt(`write ${path}`, () => writeFileSync(path, text));
}
