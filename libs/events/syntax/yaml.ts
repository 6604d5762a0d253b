import { limits } from '#limits';
import { recordTooLarge } from '../bounds.js';
import { JsonSyntax } from './json.js';
import { parseJson, type DocumentSink, type Syntax } from './syntax.js';
import { readYamlDocument } from './yaml-document.js';

// The parser needs about a hundred times a document's size in memory, so a longer list is read in parts.
const PART_LENGTH = 512 * 1024;
const HELM_SECTION = /^(NAME: \S+|HOOKS:|MANIFEST:|NOTES:)$/;
const TERMINAL_LINE = /^(\$( |$)|(Warning|WARNING): |Error from server|No resources found|[IWE]\d{4} \d\d:)/;

/** A stream of YAML documents, each read alone, so that damage in one loses no other. */
export class YamlSyntax implements Syntax {
  private lines: string[] = [];
  private lineNumbers: number[] = [];
  private length = 0;
  private partial = '';
  private hasContent = false;
  /** Where the items of a List or a bare array begin, and what each begins with. */
  private list?: { index: number; marker: string };
  private expectsItems = true;
  /** The keys at the top of the open document, in order. */
  private readonly keys = new Set<string>();
  private inHelmText = false;
  private readonly maxLength = limits.recordBytes();

  constructor(private readonly sink: DocumentSink) {}

  push(piece: string, line: number, endsLine: boolean): void {
    this.partial += piece;
    if (this.length + this.partial.length > this.maxLength) throw recordTooLarge(`${this.sink.file}, line ${line}`);
    if (!endsLine) return;
    let text = this.partial;
    this.partial = '';
    // A manifest pasted from a web page may still be inside its Markdown fence.
    if (/^```\w*\s*$/.test(text)) text = '---';
    if (/^(---|\.\.\.)(\s|$)/.test(text)) {
      this.end();
      text = text.slice(4);
      this.inHelmText = false;
    }
    if (this.isAside(text, line)) return;
    if (!this.hasContent && /^(\s*(#|$)|%)/.test(text)) return;
    this.followKeys(text);
    this.hasContent = true;
    this.followList(text);
    this.lines.push(text);
    this.lineNumbers.push(line);
    this.length += text.length + 1;
  }

  end(): void {
    if (this.hasContent) this.read();
    [this.lines, this.lineNumbers, this.length] = [[], [], 0];
    [this.hasContent, this.list, this.expectsItems] = [false, undefined, true];
    this.keys.clear();
  }

  /** What a terminal shows between documents: Helm's release notes, a prompt, or a warning from kubectl. */
  private isAside(text: string, line: number): boolean {
    if (this.inHelmText) return true;
    this.inHelmText = HELM_SECTION.test(text);
    if (!this.inHelmText && !TERMINAL_LINE.test(text)) return false;
    this.end();
    if (!this.inHelmText) this.sink.damaged(line, 'it is a prompt or a message, not YAML');
    return true;
  }

  /** `kubectl get -o yaml >> file` writes no `---`. The first key, coming again after a whole object, starts the next. */
  private followKeys(text: string): void {
    const key = /^(\w+):(\s|$)/.exec(text)?.[1];
    if (key === undefined) return;
    const isWhole = ['metadata', 'items', 'object'].some((part) => this.keys.has(part));
    if (isWhole && key === this.keys.values().next().value) this.end();
    this.keys.add(key);
  }

  private followList(text: string): void {
    if (/^\s*(#|$)/.test(text)) return;
    const marker = this.expectsItems && /^ *- /.exec(text)?.[0];
    if (marker) this.list = { index: this.lines.length, marker };
    else if (this.list && !text.startsWith(this.list.marker)) {
      if (text[0] !== ' ') this.list = undefined;
    } else if (this.list && this.length > Math.min(PART_LENGTH, this.maxLength / 4) && this.canSplit()) {
      this.read();
      this.lines.length = this.lineNumbers.length = this.list.index;
      this.length = this.lines.join('\n').length;
    }
    this.expectsItems = /^items:\s*$/.test(text);
  }

  /** Not while the items wait for a `kind` that comes after them, nor if later ones may refer to an anchor. */
  private canSplit(): boolean {
    if (this.length > this.maxLength / 2) return true;
    const kind = new RegExp(`^(.{${this.list!.marker.length}})?kind:`);
    const isTyped = this.lines.slice(0, 2000).some((line) => kind.test(line));
    if (isTyped && !this.lines.some((line) => /[:-] &\w+$/.test(line))) return true;
    this.list = undefined;
    return false;
  }

  private read(): void {
    const { lines, lineNumbers } = this;
    const text = `${lines.join('\n')}\n`;
    const isJsonLines = lines[0]![0] === '{' && parseJson(lines[0]!) !== undefined;
    if (!isJsonLines) return readYamlDocument(text, (line) => lineNumbers[line - 1] ?? lineNumbers.at(-1)!, this.sink);
    const json = new JsonSyntax(this.sink);
    lines.forEach((line, index) => json.push(line, lineNumbers[index]!, true));
    json.end();
  }
}
