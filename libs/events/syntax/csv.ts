import { limits } from '#limits';
import { recordTooLarge } from '../bounds.js';
import type { DocumentSink, Syntax } from './syntax.js';

/** A query's results as cloud consoles export them: a header, then rows with JSON in quoted cells. */
export class CsvSyntax implements Syntax {
  private header?: string[];
  private row = '';
  private firstLine = 0;
  private inQuotes = false;
  private readonly maxLength = limits.recordBytes();

  constructor(
    private readonly sink: DocumentSink,
    private readonly separator: string,
  ) {}

  push(piece: string, line: number, endsLine: boolean): void {
    if (this.row === '') this.firstLine = line;
    this.row += piece;
    if (this.row.length > this.maxLength) throw recordTooLarge(`${this.sink.file}, line ${this.firstLine}`);
    if (piece.split('"').length % 2 === 0) this.inQuotes = !this.inQuotes;
    if (!endsLine) return;
    if (this.inQuotes) this.row += '\n';
    else this.readRow();
  }

  end(): void {
    if (this.inQuotes) this.sink.damaged(this.firstLine, 'a quoted cell is never closed');
  }

  private readRow(): void {
    const cells = this.cells();
    this.row = '';
    if (cells.every((cell) => cell === '')) return;
    if (!this.header && !cells.some((cell) => cell.startsWith('{'))) this.header = cells;
    else {
      const fields = cells.map((cell, index) => [this.header?.[index] ?? index, cell]);
      this.sink.document(Object.fromEntries(fields), this.firstLine);
    }
  }

  private cells(): string[] {
    const cells = [''];
    const parts = this.row.split('"');
    parts.forEach((part, index) => {
      const isEscapedQuote = part === '' && index > 0 && index < parts.length - 1;
      const [first, ...others] = index % 2 === 1 ? [part] : isEscapedQuote ? ['"'] : part.split(this.separator);
      cells[cells.length - 1] += first!;
      for (const other of others) cells.push(other);
    });
    return cells;
  }
}
