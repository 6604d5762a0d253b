const ROWS_PER_PAGE = 1024;
/** In place of a length: the text is absent, or is kept as a string. */
const NOT_IN_PAGE = 255;
const ASCII_CODES = 128;

/**
 * A list of short texts, each as a length and a few bits for each character. A string would take three times the
 * memory. Any text may be added: one that is too long, or has other characters, stays a string.
 */
export class TextColumn {
  private readonly pages: Uint8Array[] = [];
  private readonly others = new Map<number, string>();
  /** The character code of each symbol, and the reverse, with -1 for none. */
  private readonly codes: number[];
  private readonly symbols = new Int8Array(ASCII_CODES).fill(-1);
  private readonly symbolBits: number;
  private readonly rowBytes: number;
  /** By length, so that reading makes nothing but the text. */
  private readonly scratch: number[][];
  private rows = 0;

  /** `alphabet` is ASCII, and `width`, the most characters that a row holds, is less than 255. */
  constructor(
    alphabet: string,
    private readonly width: number,
  ) {
    this.codes = [...Buffer.from(alphabet)];
    this.codes.forEach((code, symbol) => (this.symbols[code] = symbol));
    this.symbolBits = Math.ceil(Math.log2(alphabet.length));
    this.rowBytes = 1 + Math.ceil((width * this.symbolBits) / 8);
    this.scratch = Array.from({ length: width + 1 }, (_, length) => Array.from({ length }, () => 0));
  }

  push(text: string | undefined): void {
    const row = this.rows++;
    const start = (row % ROWS_PER_PAGE) * this.rowBytes;
    if (start === 0) this.pages.push(new Uint8Array(ROWS_PER_PAGE * this.rowBytes));
    const page = this.pages.at(-1)!;
    page[start] = NOT_IN_PAGE;
    if (text === undefined) return;
    if (this.write(text, page, start + 1)) page[start] = text.length;
    else this.others.set(row, text);
  }

  at(row: number): string | undefined {
    const page = this.pages[Math.floor(row / ROWS_PER_PAGE)]!;
    let offset = (row % ROWS_PER_PAGE) * this.rowBytes;
    const length = page[offset++]!;
    if (length === NOT_IN_PAGE) return this.others.get(row);
    const { codes, symbolBits } = this;
    const text = this.scratch[length]!;
    const mask = (1 << symbolBits) - 1;
    let held = 0;
    let heldBits = 0;
    for (let index = 0; index < length; index++) {
      if (heldBits < symbolBits) {
        held |= page[offset++]! << heldBits;
        heldBits += 8;
      }
      text[index] = codes[held & mask]!;
      held >>= symbolBits;
      heldBits -= symbolBits;
    }
    return String.fromCharCode(...text);
  }

  /** False if the text does not fit. */
  private write(text: string, page: Uint8Array, offset: number): boolean {
    if (text.length > this.width) return false;
    let held = 0;
    let heldBits = 0;
    for (let index = 0; index < text.length; index++) {
      const symbol = this.symbols[text.charCodeAt(index)] ?? -1;
      if (symbol < 0) return false;
      held |= symbol << heldBits;
      heldBits += this.symbolBits;
      if (heldBits < 8) continue;
      page[offset++] = held & 0xff;
      held >>= 8;
      heldBits -= 8;
    }
    if (heldBits > 0) page[offset] = held;
    return true;
  }
}
