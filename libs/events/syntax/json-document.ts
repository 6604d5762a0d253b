import { getField, type JsonMap } from '#kube';
import { limits } from '#limits';
import { formatSize, nestedTooDeep, recordTooLarge } from '../bounds.js';
import { withoutBodies } from './large-bodies.js';
import { parseJson, WRAPPER_KEYS, type DocumentSink, type ItemLines } from './syntax.js';

/** An open object or array on the way to the records. What lies inside a record is only counted, as `depth`. */
interface Frame {
  isArray: boolean;
  start: number;
  /** In an object, the key of the open child. In an array, how many objects and arrays it has had. */
  step: string | number;
}

interface Item {
  path: (string | number)[];
  line: number;
  start: number;
  end?: number;
}

const MAX_KEY_LENGTH = 16;

/**
 * Finds the end of one JSON document that spans lines or shares one. A long list is given away in parts, each inside
 * a copy of its wrapper, so that memory does not grow with the file.
 */
export class JsonDocument {
  private text = '';
  private frames: Frame[] = [];
  private items: Item[] = [];
  private openItems: Item[] = [];
  private depth = 0;
  private inString = false;
  private escaped = false;
  private lastString = '';
  private lastToken = '';
  /** The open frames just after the last whole item: where a document that was cut short can be closed. */
  private lastWhole?: { end: number; closers: string };
  /** While the rest of a body is passed over: the depth at which it ends. */
  private skipsToDepth?: number;

  private readonly maxLength = limits.recordBytes();
  private readonly maxDepth = limits.nesting();

  constructor(
    private readonly sink: DocumentSink,
    private readonly firstLine: number,
  ) {}

  /** Whether a `{` could come next. */
  get expectsValue(): boolean {
    return '[,:'.includes(this.lastToken);
  }

  get isSkipping(): boolean {
    return this.skipsToDepth !== undefined;
  }

  get isBetweenItems(): boolean {
    return this.depth === this.frames.length && this.frames.at(-1)?.isArray === true;
  }

  /** Ends a string that a damaged line left open, and says whether there was one. */
  endLine(): boolean {
    const wasOpen = this.inString;
    this.inString = this.escaped = false;
    if (wasOpen && !this.isSkipping) this.text += '\n';
    return wasOpen;
  }

  /** Returns the index after the document's end, or -1 if it goes on. */
  scan(piece: string, from: number, line: number): number {
    for (let index = from; index < piece.length; index++) {
      const character = piece[index]!;
      if (this.inString) this.scanString(character);
      else if (character > ' ') {
        const isCloser = character === '}' || character === ']';
        if (isCloser && this.depth === this.frames.length && this.isTooLong(this.text.length + index - from + 1)) {
          this.text += piece.slice(from, index);
          from = index;
          this.dropBodies(line);
        }
        const offset = this.text.length + index - from;

        if (character === '"') [this.inString, this.lastString] = [true, ''];
        else if (character === '{' || character === '[') this.open(character === '[', offset, line);
        else if (isCloser && this.close(offset + 1)) {
          this.emit(this.text + piece.slice(from, index + 1));
          return index + 1;
        } else if (
          character === ',' &&
          offset > this.maxLength / 4 &&
          this.isBetweenItems &&
          '}]'.includes(this.lastToken)
        ) {
          this.split(this.text + piece.slice(from, index));
          from = index + 1;
        } else if (this.depth === this.skipsToDepth) {
          this.skipsToDepth = undefined;
          from = index + 1;
        }
        this.lastToken = character;
      }
    }
    if (!this.isSkipping) this.text += piece.slice(from);
    if (this.isTooLong(this.text.length)) this.dropBodies(line);
    return -1;
  }

  /** Gives up on the document, keeping the whole items that it has. */
  abandon(): void {
    const line = this.openItems.at(-1)?.line ?? this.firstLine;
    if (this.lastWhole) this.emit(this.text.slice(0, this.lastWhole.end) + this.lastWhole.closers);
    this.sink.damaged(line, 'the JSON is cut short');
  }

  private isTooLong(end: number): boolean {
    return end - (this.lastWhole?.end ?? 0) > this.maxLength;
  }

  /** The answer to a `deletecollection` can be of any size, and one such event must not cost the log. */
  private dropBodies(line: number): void {
    const start = this.lastWhole?.end ?? 0;
    const stripped = withoutBodies(this.text.slice(start));
    if (!stripped || stripped.text.length > this.maxLength) throw recordTooLarge(this.where(line));
    this.text = this.text.slice(0, start) + stripped.text;
    if (stripped.openLevels > 0) this.skipsToDepth = this.depth - stripped.openLevels;
    this.sink.warn(
      this.openItems.at(-1)?.line ?? this.firstLine,
      `the audit event is larger than ${formatSize(this.maxLength)}, so it is read without its body. To keep that, raise RELIST_MAX_RECORD_BYTES`,
    );
  }

  private scanString(character: string): void {
    if (this.escaped) this.escaped = false;
    else if (character === '\\') this.escaped = true;
    else if (character === '"') this.inString = false;
    else if (this.depth === this.frames.length && this.lastString.length < MAX_KEY_LENGTH) this.lastString += character;
  }

  private open(isArray: boolean, start: number, line: number): void {
    const parent = this.frames.at(-1);
    if (this.depth === this.frames.length && (!parent || parent.isArray || WRAPPER_KEYS.has(this.lastString))) {
      if (parent) parent.step = parent.isArray ? (parent.step as number) + 1 : this.lastString;
      if (parent?.isArray) {
        const item = { path: this.frames.map((frame) => frame.step), line, start };
        this.items.push(item);
        this.openItems.push(item);
      }
      this.frames.push({ isArray, start, step: -1 });
    }
    if (++this.depth > this.maxDepth) throw nestedTooDeep(this.where(line));
  }

  /** Says whether that ends the document. */
  private close(end: number): boolean {
    if (this.depth-- > this.frames.length) return false;
    this.frames.pop();
    if (!this.frames.at(-1)?.isArray) return this.depth === 0;
    this.openItems.pop()!.end = end;
    this.lastWhole = { end, closers: this.closers() };
    return false;
  }

  private closers(): string {
    return this.frames.reduce((text, frame) => (frame.isArray ? ']' : '}') + text, '');
  }

  private split(whole: string): void {
    this.emit(whole + this.closers());
    const starts = this.frames.map((frame) => frame.start);
    this.text = '';
    this.frames.forEach((frame, index) => {
      frame.start = this.text.length;
      this.text += frame.isArray ? '[' : whole.slice(starts[index], starts[index + 1]);
      if (frame.isArray) frame.step = index === this.frames.length - 1 ? -1 : 0;
    });
    [this.items, this.lastWhole] = [[], undefined];
  }

  private emit(text: string): void {
    const value = parseJson(text) ?? this.withoutDamagedItems(text);
    if (value === undefined) return this.sink.damaged(this.firstLine, 'it is not valid JSON');
    const lines: ItemLines = new Map();
    for (const { path, line } of this.items) {
      const item = path.reduce<unknown>((parent, step) => parent && getField(parent as JsonMap, String(step)), value);
      if (typeof item === 'object') lines.set(item, line);
    }
    this.sink.document(value, this.firstLine, lines);
  }

  /** Damaged items become empty arrays, which hold no records and keep the others' places. */
  private withoutDamagedItems(text: string): unknown {
    const innermost = this.items.filter(({ end }, index) => end && (this.items[index + 1]?.start ?? end) >= end);
    const damaged = innermost.filter(({ start, end }) => parseJson(text.slice(start, end)) === undefined);
    const kept = damaged.map(({ start }, index) => text.slice(damaged[index - 1]?.end ?? 0, start));
    const value = parseJson([...kept, text.slice(damaged.at(-1)?.end ?? 0)].join('[]'));
    if (value !== undefined) for (const { line } of damaged) this.sink.damaged(line, 'it is not valid JSON');
    return value;
  }

  private where(line: number): string {
    return `${this.sink.file}, line ${line}`;
  }
}
