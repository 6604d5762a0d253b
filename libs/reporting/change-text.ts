import { formatRef } from '../kube/object.js';
import type { FieldChange } from '../replay/report.js';
import { excerpts } from './excerpts.js';
import { firstFew, type Span } from './page.js';

const VALUE_CHARACTERS = 400;

/** Each change with its two values, under the names that the two sides go by. */
export function changeLines(changes: FieldChange[], expectedName: string, actualName: string): (Span[] | string)[] {
  const width = Math.max(expectedName.length, actualName.length);
  return firstFew(changes, ({ object, path, expected, actual }) => {
    const [left, right] = excerpts(valueText(expected, path), valueText(actual, path), VALUE_CHARACTERS);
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
