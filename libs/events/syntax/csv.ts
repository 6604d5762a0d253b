import { finished } from 'node:stream/promises';
import { parse, type Parser } from 'csv-parse';
import { limits } from '#limits';
import { recordTooLarge } from '../bounds.js';
import type { DocumentSink, Syntax } from './syntax.js';

/** A query's results as cloud consoles export them: a header, then rows with JSON in quoted cells. */
export class CsvSyntax implements Syntax {
  private readonly parser: Parser;
  private readonly rows: { cells: string[]; line: number }[] = [];
  private readonly errors: { code?: string; line: number }[] = [];
  private header?: string[];
  /** Where the row that is being parsed begins. */
  private line = 1;
  private damagedLine = 0;

  constructor(
    private readonly sink: DocumentSink,
    delimiter: string,
  ) {
    this.parser = parse({
      delimiter,
      record_delimiter: '\n',
      trim: true,
      skip_records_with_error: true,
      relax_quotes: true,
      relax_column_count: true,
      max_record_size: limits.recordBytes(),
      on_skip: (error) => void this.noteError(error?.code),
      on_record: (cells, { lines }) => {
        this.rows.push({ cells, line: this.line });
        this.line = lines + 1;
        return null;
      },
    });
    this.parser.resume();
  }

  push(piece: string, _line: number, endsLine: boolean): void {
    this.parser.write(endsLine ? `${piece}\n` : piece);
    this.readRows();
  }

  async end(): Promise<void> {
    await finished(this.parser.end());
    this.readRows();
  }

  /** The parser may stumble several times over one row. */
  private noteError(code: string | undefined): void {
    if (code !== 'CSV_MAX_RECORD_SIZE' && this.line === this.damagedLine) return;
    this.damagedLine = this.line;
    this.errors.push({ code, line: this.line });
  }

  private readRows(): void {
    for (const { code, line } of this.errors.splice(0)) {
      if (code === 'CSV_MAX_RECORD_SIZE') throw recordTooLarge(`${this.sink.file}, line ${line}`);
      this.sink.damaged(
        line,
        code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quoted cell is never closed' : 'it is not valid CSV',
      );
    }
    for (const { cells, line } of this.rows.splice(0)) {
      if (cells.every((cell) => cell === '')) continue;
      if (!this.header && !cells.some((cell) => cell.startsWith('{'))) this.header = cells;
      else
        this.sink.document(Object.fromEntries(cells.map((cell, index) => [this.header?.[index] ?? index, cell])), line);
    }
  }
}
