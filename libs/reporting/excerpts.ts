// The pages import this file, so it must load nothing that needs Node.

/** Of the room for a text, the share that shows what leads up to a difference or follows it. */
const CONTEXT_SHARE = 0.1;

/**
 * Cuts two texts down to where they differ, each to about `maxLength` characters, with `…` for what is left out. The
 * first and the last difference always show, and both excerpts begin at the same place.
 */
export function excerpts(a: string, b: string, maxLength: number): [string, string] {
  if (a.length <= maxLength && b.length <= maxLength) return [a, b];
  const prefixLength = commonPrefixLength(a, b);
  const suffixLength = commonSuffixLength(a.slice(prefixLength), b.slice(prefixLength));
  const contextLength = Math.ceil(maxLength * CONTEXT_SHARE);
  const start = prefixLength > 2 * contextLength ? prefixLength - contextLength : 0;

  const excerptOf = (text: string): string => {
    const end = Math.min(text.length, text.length - suffixLength + contextLength);
    if (end - start <= maxLength) return marked(text, start, start + maxLength);
    const half = Math.floor(maxLength / 2);
    // Both parts have a mark where they meet, and one is enough.
    return marked(text, start, start + half) + marked(text, end - half, end).slice(1);
  };
  return [excerptOf(a), excerptOf(b)];
}

function commonPrefixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

function commonSuffixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.at(-1 - length) === b.at(-1 - length)) length++;
  return length;
}

/** A slice with `…` on each side that was cut, and with no half of a surrogate pair there. */
function marked(text: string, start: number, end: number): string {
  let part = text.slice(start, end);
  if (start > 0) part = `…${part.replace(/^[\udc00-\udfff]/, '')}`;
  if (end < text.length) part = `${part.replace(/[\ud800-\udbff]$/, '')}…`;
  return part;
}
