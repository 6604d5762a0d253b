import type { Library } from '../library.js';
import { internal } from '../names.js';
import { equal } from '../values.js';
import { format, quote } from './string-format.js';

/** The evaluator has these too, but counts UTF-16 units where Kubernetes counts characters, or lacks them for lists. */
export const REPLACED_METHODS = new Set(['indexOf', 'lastIndexOf', 'substring', 'split', 'lowerAscii', 'upperAscii']);

/** The characters of a text, which must reach as far as these positions. */
function charactersOf(text: string, ...positions: bigint[]): string[] {
  const characters = [...text];
  const outside = positions.find((position) => position < 0 || position > characters.length);
  if (outside !== undefined) throw new Error(`index out of range: ${outside}`);
  return characters;
}

function substring(text: string, start: bigint, end = BigInt([...text].length)): string {
  const characters = charactersOf(text, start, end);
  if (start > end) throw new Error(`invalid substring range. start: ${start}, end: ${end}`);
  return characters.slice(Number(start), Number(end)).join('');
}

function search(method: 'indexOf' | 'lastIndexOf', text: string, part: string, from?: bigint): bigint {
  if (from !== undefined && from < 0) throw new Error(`index out of range: ${from}`);
  const characters = [...text];
  if (from !== undefined && from >= characters.length && part !== '') return -1n;
  const offset = from === undefined ? undefined : characters.slice(0, Number(from)).join('').length;
  const found = text[method](part, offset);
  return BigInt(found < 0 ? found : [...text.slice(0, found)].length);
}

/** Into at most `limit` parts, unless that is negative. */
function split(text: string, separator: string, limit = -1n): string[] {
  const parts = separator === '' ? [...text] : text.split(separator);
  if (limit < 0 || parts.length <= limit) return parts;
  const whole = Number(limit) - 1;
  return limit === 0n ? [] : [...parts.slice(0, whole), parts.slice(whole).join(separator)];
}

function replace(text: string, old: string, replacement: string, limit = -1n): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  return parts.reduce((done, part, index) => done + (limit < 0 || index <= limit ? replacement : old) + part);
}

/** In a text or in a list. */
function position(method: 'indexOf' | 'lastIndexOf'): Library['functions'] {
  const findIndex = method === 'indexOf' ? 'findIndex' : 'findLastIndex';
  return {
    [`string.${internal(method)}(string): int`]: (text: string, part: string) => search(method, text, part),
    [`string.${internal(method)}(string, int): int`]: (text: string, part: string, from: bigint) =>
      search(method, text, part, from),
    [`list.${internal(method)}(dyn): int`]: (list: unknown[], value: unknown) =>
      BigInt(list[findIndex]((item) => equal(item, value))),
  };
}

export const strings: Library = {
  functions: {
    ...position('indexOf'),
    ...position('lastIndexOf'),
    [`string.${internal('substring')}(int): string`]: substring,
    [`string.${internal('substring')}(int, int): string`]: substring,
    [`string.${internal('split')}(string): list<string>`]: split,
    [`string.${internal('split')}(string, int): list<string>`]: split,
    [`string.${internal('lowerAscii')}(): string`]: (text: string) =>
      text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
    [`string.${internal('upperAscii')}(): string`]: (text: string) =>
      text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
    'string.charAt(int): string': (text: string, index: bigint) => charactersOf(text, index)[Number(index)] ?? '',
    'string.replace(string, string): string': replace,
    'string.replace(string, string, int): string': replace,
    'string.format(list): string': format,
    [`${internal('strings.quote')}(string): string`]: quote,
  },
};
