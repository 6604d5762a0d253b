import { isUtf8 } from 'node:buffer';
import { parse as parseYaml } from 'yaml';

const BASE64 = /^(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$|^[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=$/;
const LOOKS_LIKE_YAML = /^(?:- |[\w"'./-]+:(?: |$))/m;
const LONGEST_DOCUMENT = 1 << 20;

/** The text that a base64 string holds, if it is text. */
export function decodeText(value: string): string | undefined {
  if (value.length > LONGEST_DOCUMENT || !BASE64.test(value)) return undefined;
  const bytes = Buffer.from(value, 'base64');
  return isUtf8(bytes) && bytes.every((byte) => byte >= 32 || byte === 9 || byte === 10 || byte === 13)
    ? bytes.toString()
    : undefined;
}

/** The map or list that a string holds as JSON or YAML, if it does. */
export function openDocument(text: string): object | undefined {
  if (text.length > LONGEST_DOCUMENT) return undefined;
  const isJson = /^\s*[{[]/.test(text);
  if (!isJson && !(text.includes('\n') && LOOKS_LIKE_YAML.test(text))) return undefined;
  try {
    const document: unknown = isJson ? JSON.parse(text) : parseYaml(text, { logLevel: 'error', maxAliasCount: 0 });
    return typeof document === 'object' && document !== null ? document : undefined;
  } catch {
    return undefined;
  }
}
