// Control characters, and the marks that reorder or break a line of text.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that is safe for a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escape);
}

/** Indented JSON that is safe for a terminal: `JSON.stringify` alone lets C1 controls through. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(UNPRINTABLE, (character) =>
    character === '\n' ? character : escape(character),
  );
}
