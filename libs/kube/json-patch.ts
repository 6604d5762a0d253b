import { equal, getField, isMap, setField, type JsonMap } from './json.js';
import { badRequest, refusal } from './refusal.js';

const MAX_OPERATIONS = 10_000;
/** Repeated copies double a document, so their total is bounded, as it is in kube-apiserver. */
const MAX_COPIED_BYTES = 3 * 2 ** 20;

type Edit = 'add' | 'replace' | 'remove';

function failed(why: string): Error {
  return refusal(422, 'Invalid', `the JSON patch cannot be applied: ${why}`);
}

function parsePointer(pointer: unknown): string[] {
  if (typeof pointer !== 'string' || !/^(\/|$)/.test(pointer)) {
    throw failed(`${JSON.stringify(pointer)} is not a path such as /spec/replicas`);
  }
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** kube-apiserver also counts negative indexes from the end. */
function indexIn(length: number, key: string): number {
  const index = /^[-+]?\d+$/.test(key) ? Number(key) : NaN;
  if (!(index >= -length && index < length)) throw failed(`the list has no index ${key}`);
  return index < 0 ? index + length : index;
}

function child(parent: unknown, key: string): unknown {
  if (Array.isArray(parent)) return parent[indexIn(parent.length, key)];
  if (!isMap(parent)) throw failed(`the parent of "${key}" is missing`);
  return getField(parent, key);
}

function edited(parent: unknown, path: string[], edit: Edit, value?: unknown): unknown {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  if (rest.length > 0) return edited(parent, [key], 'replace', edited(child(parent, key), rest, edit, value));
  if (Array.isArray(parent)) {
    if (edit === 'add')
      return parent.toSpliced(key === '-' ? parent.length : indexIn(parent.length + 1, key), 0, value);
    return parent.toSpliced(indexIn(parent.length, key), 1, ...(edit === 'replace' ? [value] : []));
  }
  // Unlike RFC 6902, kube-apiserver lets `replace` set a field that is absent.
  if (child(parent, key) === undefined && edit === 'remove') throw failed(`there is no "${key}" to remove`);
  const copy = { ...(parent as JsonMap) };
  if (edit === 'remove') delete copy[key];
  else setField(copy, key, value);
  return copy;
}

/** RFC 6902, as kube-apiserver reads it. Mutates nothing: the result shares its parts with both arguments. */
export function jsonPatch<T>(target: T, operations: unknown): T {
  if (!Array.isArray(operations) || !operations.every(isMap))
    throw badRequest('a JSON patch must be a list of operations');
  if (operations.length > MAX_OPERATIONS) {
    throw refusal(413, 'RequestEntityTooLarge', `a JSON patch may have at most ${MAX_OPERATIONS} operations`);
  }
  let document: unknown = target;
  let copiedBytes = 0;
  for (const { op, path: pointer, from, value = null } of operations) {
    const path = parsePointer(pointer);
    if (op === 'add' || op === 'replace' || op === 'remove') document = edited(document, path, op, value);
    else if (op === 'test') {
      if (!equal(path.reduce(child, document) ?? null, value)) throw failed(`the test of ${String(pointer)} failed`);
    } else if (op === 'move' || op === 'copy') {
      const source = parsePointer(from);
      const moved = source.reduce(child, document) ?? null;
      if (op === 'move') document = edited(document, source, 'remove');
      else copiedBytes += JSON.stringify(moved).length;
      if (copiedBytes > MAX_COPIED_BYTES) throw failed(`it copies more than ${MAX_COPIED_BYTES} bytes`);
      document = edited(document, path, 'add', moved);
    } else throw failed(`${JSON.stringify(op)} is not an operation`);
  }
  return document as T;
}
