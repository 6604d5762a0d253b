import { CST, Lexer } from 'yaml';

/** A quoted value or a `[…]` or `{…}` that the lexer broke off at a line with too little indentation. */
interface Break {
  /** Where the outermost unfinished value begins. */
  valueStart: number;
  /** The stretch whose further lines belong to it. */
  from: number;
  to: number;
}

const QUOTED = { "'": /'[^']*(?:''[^']*)*'(?!')/y, '"': /"[^"\\]*(?:\\[^][^"\\]*)*"/y };
const DOCUMENT_MARKER = /\n(---|\.\.\.)\s/;
const MARKS = new Set<string>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);
// Each repair copies the text.
const MAX_REPAIRS = 2000;

/**
 * YAML wants the further lines of a quoted value or a flow collection indented past its key. kubectl's parser does not,
 * and published CRDs rely on that. Leading spaces mean nothing there, so adding them keeps every value and line number.
 */
export function withContinuationsIndented(original: string): string {
  let text = original;
  let lineStart = 0;
  for (let repairs = 0; repairs < MAX_REPAIRS; repairs++) {
    const found = firstBreak(text, lineStart);
    if (!found) break;
    lineStart = text.lastIndexOf('\n', found.valueStart) + 1;
    const indentation = ' '.repeat(found.valueStart - lineStart + 1);
    const indented = text.slice(found.from, found.to).replaceAll('\n', `\n${indentation}`);
    text = text.slice(0, found.from) + indented + text.slice(found.to);
  }
  return text;
}

function firstBreak(text: string, start: number): Break | undefined {
  let offset = start;
  let flowStart = 0;
  let flowDepth = 0;
  let previous = '';
  for (const token of new Lexer().lex(text.slice(start))) {
    const isPlainOrBlockText = previous === CST.SCALAR;
    previous = token;
    if (token === CST.FLOW_END) {
      const lineEnd = text.lastIndexOf('\n', offset);
      const isUnclosed = DOCUMENT_MARKER.test(text.slice(lineEnd, offset + 4)) || lineEnd < flowStart;
      return isUnclosed ? undefined : { valueStart: flowStart, from: lineEnd, to: lineEnd + 1 };
    }
    if (MARKS.has(token)) continue;
    if (!isPlainOrBlockText) {
      if (token === '[' || token === '{') {
        if (flowDepth === 0) flowStart = offset;
        flowDepth++;
      } else if (token === ']' || token === '}') flowDepth = Math.max(0, flowDepth - 1);
      const end = endOfQuoted(text, offset);
      if (end > offset + token.length) return { valueStart: flowDepth > 0 ? flowStart : offset, from: offset, to: end };
    }
    offset += token.length;
  }
  return undefined;
}

/** 0 unless a quoted value begins there, and ends within its document. */
function endOfQuoted(text: string, start: number): number {
  const quote = text[start];
  if (quote !== "'" && quote !== '"') return 0;
  QUOTED[quote].lastIndex = start;
  const value = QUOTED[quote].exec(text)?.[0];
  return value && !DOCUMENT_MARKER.test(value) ? start + value.length : 0;
}
