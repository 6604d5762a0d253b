export interface Span {
  same: string;
  differing: string;
  rest: string;
}

// An address or a name counts as one word, so that 10.0.0.12 against 10.0.0.13 marks the whole address.
const words = (text: string): string[] => text.match(/[\p{L}\p{N}_.-]+|[^]/gu) ?? [];

/** Splits two texts at the first and the last word in which they differ. */
function differingSpan(a: string, b: string): [Span, Span] {
  const [left, right] = [words(a), words(b)];
  const shortest = Math.min(left.length, right.length);
  let [start, end] = [0, 0];
  while (start < shortest && left[start] === right[start]) start++;
  while (end < shortest - start && left.at(-1 - end) === right.at(-1 - end)) end++;
  const split = (all: string[]): Span => ({
    same: all.slice(0, start).join(''),
    differing: all.slice(start, all.length - end).join(''),
    rest: all.slice(all.length - end).join(''),
  });
  return [split(left), split(right)];
}

/** Line by line where the lines pair up, so that two changes far apart do not mark all that lies between them. */
export function differingSpans(a: string, b: string): [Span[], Span[]] {
  const [left, right] = [a.split(/(?<=\n)/), b.split(/(?<=\n)/)];
  const pairs =
    left.length === right.length
      ? left.map((line, index) => differingSpan(line, right[index]!))
      : [differingSpan(a, b)];
  return [pairs.map(([span]) => span), pairs.map(([, span]) => span)];
}
