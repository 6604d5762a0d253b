import { formatRef } from '../kube/object.js';
import type { FieldChange } from '../replay/report.js';
import { firstFew, type Span } from './page.js';

const VALUE_CHARACTERS = 400;
const LEAD_IN_CHARACTERS = 40;

/** Each change with its two values, under the names that the two sides go by. */
export function changeLines(changes: FieldChange[], expectedName: string, actualName: string): (Span[] | string)[] {
  const width = Math.max(expectedName.length, actualName.length);
  return firstFew(changes, ({ object, path, expected, actual }) => {
    const [left, right] = excerpts(valueText(expected, path), valueText(actual, path));
    return [
      [formatRef(object), ['bold', path && `  ${path}`]],
      [`  ${expectedName.padEnd(width)}  `, ['green', left]],
      [`  ${actualName.padEnd(width)}  `, ['red', right]],
    ];
  });
}

export function shortened(text: string): string {
  return text.length > VALUE_CHARACTERS ? `${text.slice(0, VALUE_CHARACTERS)}…` : text;
}

function valueText(value: unknown, path: string): string {
  if (value === null || value === undefined) return path ? '(absent)' : '(does not exist)';
  return path ? JSON.stringify(value) : '(exists)';
}

/** Cuts long values down to the part where they first differ. */
function excerpts(a: string, b: string): [string, string] {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const start = same < VALUE_CHARACTERS - LEAD_IN_CHARACTERS ? 0 : same - LEAD_IN_CHARACTERS;
  const end = start + VALUE_CHARACTERS;
  const cut = (text: string): string =>
    `${start > 0 ? '…' : ''}${text.slice(start, end)}${text.length > end ? '…' : ''}`;
  return [cut(a), cut(b)];
}
