import type { WasmMemory } from './web-assembly.js';

const PAGE_BYTES = 65_536;

/** The pages of a memory. They never change, so images share those that they have in common. */
export type MemoryImage = readonly Buffer[];

const ZERO_PAGE = Buffer.alloc(PAGE_BYTES);

/** A guest's linear memory. WebAssembly's cannot shrink, so this keeps track of how much of it is in use. */
export class Memory {
  bytes: Buffer;
  view: DataView;
  private usedPages: number;
  /** Pages from here on have never been used, and are zero. */
  private mostUsedPages = 0;
  /** Below this page, but for the first with its arguments, are Go's constants: about half of all memory. */
  private firstWritablePage = 0;
  /** The image that was last taken or loaded. */
  private lastImage: MemoryImage = [];

  constructor(
    private readonly memory: WasmMemory,
    private readonly maxBytes: number,
  ) {
    this.bytes = Buffer.from(memory.buffer);
    this.view = new DataView(memory.buffer);
    this.usedPages = this.bytes.length / PAGE_BYTES;
  }

  get usedBytes(): number {
    return this.usedPages * PAGE_BYTES;
  }

  set writableStart(address: number) {
    this.firstWritablePage = Math.floor(address / PAGE_BYTES);
  }

  /** As `memory.grow`: the earlier number of pages, or -1. */
  grow(pages: number): number {
    const earlier = this.usedPages;
    if (pages < 0 || (earlier + pages) * PAGE_BYTES > this.maxBytes) return -1;
    const reusedEnd = Math.min(this.mostUsedPages, earlier + pages);
    if (reusedEnd > earlier) this.bytes.fill(0, earlier * PAGE_BYTES, reusedEnd * PAGE_BYTES);
    this.use(earlier + pages);
    return earlier;
  }

  image(): MemoryImage {
    const image: Buffer[] = [];
    for (let page = 0; page < this.usedPages; page++) {
      const known = this.lastImage[page];
      const start = page * PAGE_BYTES;
      const matches = (candidate: Buffer): boolean => candidate.compare(this.bytes, start, start + PAGE_BYTES) === 0;
      if (known && (this.isConstant(page) || matches(known))) image.push(known);
      else if (matches(ZERO_PAGE)) image.push(ZERO_PAGE);
      else image.push(Buffer.from(this.bytes.subarray(start, start + PAGE_BYTES)));
    }
    this.lastImage = image;
    return image;
  }

  load(image: MemoryImage): void {
    this.use(image.length);
    image.forEach((content, page) => {
      if (!this.isConstant(page) || content !== this.lastImage[page]) this.bytes.set(content, page * PAGE_BYTES);
    });
    this.lastImage = image;
  }

  /** Go's pointers and lengths have 64 bits, of which the upper half is zero. */
  word(address: number): number {
    return this.view.getUint32(address, true);
  }

  setInt64(address: number, value: number): void {
    this.view.setUint32(address, value, true);
    this.view.setUint32(address + 4, Math.floor(value / 2 ** 32), true);
  }

  /** The bytes of the Go slice or string whose header is at this address. They are not copied. */
  slice(header: number): Buffer {
    const start = this.word(header);
    return this.bytes.subarray(start, start + this.word(header + 8));
  }

  string(header: number): string {
    const start = this.word(header);
    return this.bytes.toString('utf8', start, start + this.word(header + 8));
  }

  private isConstant(page: number): boolean {
    return page > 0 && page < this.firstWritablePage;
  }

  private use(pages: number): void {
    this.usedPages = pages;
    this.mostUsedPages = Math.max(this.mostUsedPages, pages);
    const missing = pages - this.bytes.length / PAGE_BYTES;
    if (missing <= 0) return;
    // Each growth may make V8 collect its garbage, and pages cost nothing until they are touched.
    this.memory.grow(missing + Math.floor(pages / 4));
    this.bytes = Buffer.from(this.memory.buffer);
    this.view = new DataView(this.memory.buffer);
  }
}
