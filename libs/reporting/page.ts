import { printable } from '../events/printable.js';

const CODES = { bold: '1', dim: '2', red: '1;31', green: '1;32', yellow: '1;33', cyan: '36' };
export type Tone = keyof typeof CODES;

/** Text, with or without a tone. */
export type Span = string | [Tone, string];

const LABEL_WIDTH = 10;
const LISTED_ITEMS = 10;

/** Collects lines for a terminal. All text passes through here, so that none from a log can hold an escape sequence. */
export class Page {
  private readonly lines: string[] = [];

  constructor(private readonly colour = false) {}

  line(...spans: Span[]): void {
    this.lines.push(spans.map((span) => this.paint(span)).join(''));
  }

  /** Indented lines, the first of them labelled. Nothing if there are none. */
  field(label: string, ...values: (Span[] | string)[]): void {
    for (const [index, value] of values.entries()) {
      const margin = `${(index === 0 ? label : '').padStart(LABEL_WIDTH)} | `;
      this.line(['cyan', margin], ...(typeof value === 'string' ? [value] : value));
    }
  }

  toString(): string {
    return `${this.lines.join('\n')}\n`;
  }

  private paint(span: Span): string {
    if (typeof span === 'string') return printable(span);
    return this.colour ? `\x1b[${CODES[span[0]]}m${printable(span[1])}\x1b[0m` : printable(span[1]);
  }
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`;
}

/** The lines of the first few items, and then how many more there are. */
export function firstFew<T>(items: T[], linesOf: (item: T) => (Span[] | string)[]): (Span[] | string)[] {
  const lines = items.slice(0, LISTED_ITEMS).flatMap(linesOf);
  if (items.length > LISTED_ITEMS)
    lines.push([['dim', `and ${items.length - LISTED_ITEMS} more; --json has them all`]]);
  return lines;
}
