import { JsonDocument } from './json-document.js';
import { parseJson, type DocumentSink, type Syntax } from './syntax.js';

const OPENS_DOCUMENT = /\s*(?=\{|\[\s*([[{"\]]|$))/y;
const AFTER_PREFIX = /\{\s*"/g;
const NOTHING = /[\s,\]\0]*$|\s*(#|\/\/|(---|```\w*)\s*$)/y;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** JSON documents, one to a line or not, each perhaps after a prefix such as a node's name or a time. */
export class JsonSyntax implements Syntax {
  private open?: JsonDocument;
  /** The open document began with a bracket alone on its line, so it is meant to span lines. */
  private indented = false;
  private startsLine = true;

  constructor(private readonly sink: DocumentSink) {}

  get isSkipping(): boolean {
    return this.open?.isSkipping ?? false;
  }

  push(piece: string, line: number, endsLine: boolean): void {
    if (this.open && this.startsLine && this.startsAnother(piece, this.open)) this.end();
    if (this.open || !this.startsLine || !endsLine || !this.readWholeLine(piece, line)) this.scan(piece, line);
    if (endsLine && this.open?.endLine() && !this.indented) this.end();
    this.startsLine = endsLine;
  }

  end(): void {
    this.open?.abandon();
    this.open = undefined;
  }

  /** The usual case, which costs one `JSON.parse`. */
  private readWholeLine(text: string, line: number): boolean {
    const start = text[0] === '{' || text[0] === '"' ? 0 : text.indexOf('{"');
    if (start < 0 || text.at(-1) !== (text[start] === '"' ? '"' : '}')) return false;
    if (start > 0 && (matchAt(NOTHING, text, 0) || matchAt(OPENS_DOCUMENT, text, 0))) return false;
    const value = parseJson(start === 0 ? text : text.slice(start));
    if (value !== undefined) this.sink.document(value, line);
    return value !== undefined;
  }

  /** Keeps a record that was cut short from swallowing those that follow. */
  private startsAnother(text: string, open: JsonDocument): boolean {
    if (text[0] === '{') return !open.isBetweenItems && !(this.indented && open.expectsValue);
    return !this.indented && /^[^\s"[\]},].*\{"/.test(text);
  }

  private scan(piece: string, line: number): void {
    for (let index = 0; index >= 0 && index < piece.length;) {
      if (!this.open) {
        if (matchAt(NOTHING, piece, index)) return;
        const direct = matchAt(OPENS_DOCUMENT, piece, index);
        const start = direct ? index + direct[0].length : matchAt(AFTER_PREFIX, piece, index)?.index;
        // Further columns may follow a record, as in the AWS command line's text output.
        if (start === undefined && index > 0 && /^\t[^"{}]*$/.test(piece.slice(index))) return;
        if (start === undefined) return this.sink.damaged(line, 'it is not JSON');
        this.open = new JsonDocument(this.sink, line);
        this.indented = /^[[{\s]+$/.test(piece.slice(start, start + 80));
        index = start;
      }
      index = this.open.scan(piece, index, line);
      if (index >= 0) this.open = undefined;
    }
  }
}
