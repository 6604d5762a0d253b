/** Where the items of a document begin, for those that span lines. */
export type ItemLines = Map<unknown, number>;

export interface DocumentSink {
  readonly file: string;
  document(value: unknown, line: number, itemLines?: ItemLines): void;
  /** `problem` never quotes the input, which may hold a Secret. */
  damaged(line: number, problem: string): void;
  warn(line: number, warning: string): void;
  podLogLine(): void;
}

/** Turns lines into documents. A very long line comes in several pieces, of which the last has `endsLine`. */
export interface Syntax {
  /** Whether it keeps nothing of what comes next. */
  readonly isSkipping?: boolean;
  push(piece: string, line: number, endsLine: boolean): void;
  end(): void | Promise<void>;
}

/** The keys on the way from the top of an export to its records. Arrays under them may be of any length. */
export const WRAPPER_KEYS: ReadonlySet<string> = new Set([
  ...['items', 'Items', 'records', 'Records', 'events', 'logEvents', 'entries', 'results', 'logs', 'awslogs'],
  ...['hits', 'data', 'result', 'streams', 'values', 'resourceLogs', 'scopeLogs', 'logRecords', 'tables', 'rows'],
]);

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
