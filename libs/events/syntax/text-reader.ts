import { limits } from '#limits';
import { recordTooLarge } from '../bounds.js';
import { JsonSyntax } from './json.js';
import type { DocumentSink, Syntax } from './syntax.js';

export const SAMPLE_LENGTH = 64 * 1024;

const YAML_FIELD =
  /^[ \t-]*["']?(apiVersion|kind|metadata|items|protoPayload|auditID|verb|type|object|events|logEvents|records)["']? *:(\s|$)|^[- ]*\{ *\w+: /m;
const CONTAINER_RUNTIME_PREFIX = /^\d{4}-\S+ std(?:out|err) ([PF]) /;

/** Picks the syntax from the start of a file. */
export async function syntaxOf(sample: string, sink: DocumentSink): Promise<Syntax> {
  const first = /^[ \t\uFEFF]*(?!#|\/\/|---|```)(\S.*)/m.exec(sample.replace(/^\uFEFF/, ''))?.[1] ?? '';
  const startsAsJson = /^(\[\s*)?(\{\s*("|$|\})|\[|$)/.test(first);
  const hasYaml = YAML_FIELD.test(sample.replace(/^\uFEFF|^[ \t]*".*/gm, ''));
  if (startsAsJson ? hasYaml && /^---/m.test(sample) : YAML_FIELD.test(first) || hasYaml) {
    return new (await import('./yaml.js')).YamlSyntax(sink);
  }
  const csv = startsAsJson ? null : /(?:^|([,;\t]))"\{\s*""/m.exec(sample);
  if (!csv) return new JsonSyntax(sink);
  return new (await import('./csv.js')).CsvSyntax(sink, csv[1] ?? /[,;\t]/.exec(first)?.[0] ?? ',');
}

/** Cuts text into lines, and those into pieces of bounded length, at places that do not depend on the chunks. */
export class TextReader {
  private pending = '';
  private line = 1;
  private startsLine = true;
  private inPodLog = false;
  private continuesRecord = false;
  private blankLength = 0;
  private readonly maxLength = limits.recordBytes();
  private readonly pieceLength = Math.min(2 ** 20, this.maxLength);

  /** `lineEnd` is a carriage return only in files that have no line feeds. */
  constructor(
    private readonly syntax: Syntax,
    private readonly sink: DocumentSink,
    private readonly lineEnd: string,
  ) {}

  push(text: string): void {
    let start = 0;
    for (let end; (end = text.indexOf(this.lineEnd, start)) >= 0; start = end + 1) {
      this.append(text.slice(start, end));
      this.endLine();
    }
    this.append(text.slice(start));
  }

  async end(): Promise<void> {
    if (this.pending !== '' || !this.startsLine) this.endLine();
    await this.syntax.end();
  }

  private append(text: string): void {
    this.pending += text;
    while (this.pending.length > this.pieceLength) {
      this.deliver(this.pending.slice(0, this.pieceLength), false);
      this.pending = this.pending.slice(this.pieceLength);
    }
  }

  private endLine(): void {
    let end = this.pending.length;
    while (this.pending[end - 1] === '\r') end--;
    this.deliver(this.pending.slice(0, end), true);
    this.pending = '';
    this.line++;
  }

  private deliver(piece: string, endsLine: boolean): void {
    const { startsLine } = this;
    this.startsLine = endsLine;
    if (startsLine && piece[0] === '{' && !this.inPodLog) this.blankLength = 0;
    else {
      if (piece.includes('"') || this.syntax.isSkipping) this.blankLength = 0;
      else if (this.blankLength > this.maxLength + 1) {
        throw recordTooLarge(`${this.sink.file}, line ${this.line}`, 'a line or gap');
      } else this.blankLength = piece.trim() === '' || !startsLine ? this.blankLength + piece.length + 1 : 0;
      if (startsLine && piece[0] === '\uFEFF') piece = piece.slice(1);
      if (this.isPodLog(piece, endsLine)) return;
      // Container runtimes cut a long line into parts, marked P, and a last one, marked F.
      const prefix = startsLine ? CONTAINER_RUNTIME_PREFIX.exec(piece) : null;
      if (prefix && (this.continuesRecord || prefix[1] === 'P')) {
        this.continuesRecord = prefix[1] === 'P';
        return this.syntax.push(piece.slice(prefix[0].length), this.line, endsLine && !this.continuesRecord);
      }
    }
    this.syntax.push(piece, this.line, endsLine);
  }

  /** `kubectl cluster-info dump` puts each container's log between two markers. */
  private isPodLog(piece: string, endsLine: boolean): boolean {
    if (!this.inPodLog && !piece.startsWith('==== START logs for ')) return false;
    this.inPodLog = !piece.includes('==== END logs for ');
    if (endsLine) this.sink.podLogLine();
    return true;
  }
}
