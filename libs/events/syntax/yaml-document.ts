import { isScalar, isSeq, LineCounter, parseDocument, visit, type Document, type Scalar, type YAMLError } from 'yaml';
import { getField, isMap } from '#kube';
import { readScalarsAsKubectl, withContinuationsIndented } from '#kube-yaml';
import { LimitError, limits } from '#limits';
import { nestedTooDeep, recordTooLarge } from '../bounds.js';
import type { DocumentSink, ItemLines } from './syntax.js';

const MAX_ALIASES = 10_000;

/** `lineOf` turns a line of `text` into a line of the file. */
export function readYamlDocument(original: string, lineOf: (line: number) => number, sink: DocumentSink): void {
  const where = `${sink.file}, line ${lineOf(1)}`;
  // Composing recurses, so what is plainly too deep is refused before it can exhaust the stack.
  if (new RegExp(`(?:[[{] *|- ){${limits.nesting() + 1}}`).test(original)) throw nestedTooDeep(where);
  const { text, document, lineCounter } = parseAsKubectl(original);
  const lineAt = (offset = 0): number => lineOf(lineCounter.linePos(offset).line);
  const [error] = document.errors;
  if (error?.code === 'RESOURCE_EXHAUSTION') throw nestedTooDeep(where);
  if (error) return sink.damaged(lineAt(error.pos[0]), describe(error, text));
  const repeated = findRepeatedKey(document, where);
  if (repeated?.isAtTop) {
    const problem = 'a YAML key is repeated (is a "---" missing between two documents?)';
    return sink.damaged(lineAt(repeated.key.range?.[0]), problem);
  }
  // Charts often repeat a label, and clusters run them.
  if (repeated) sink.warn(lineAt(repeated.key.range?.[0]), 'a YAML key is repeated, so its last value is taken');
  const glued = /^[ -]*[\w./-]+:\u00a0/m.exec(text);
  if (glued) sink.warn(lineAt(glued.index), 'a colon is followed by a no-break space, which YAML takes for text');
  readScalarsAsKubectl(document, text);
  const value = toJson(document, where);
  if (value === undefined) return sink.damaged(lineOf(1), 'it has a YAML alias or merge key that cannot be resolved');
  if (value === null) return;
  checkExpansion(value, where, text.length);
  const [nodes, items] = isMap(value) ? [document.get('items'), getField(value, 'items')] : [document.contents, value];
  const lines: ItemLines = new Map();
  if (isSeq(nodes) && Array.isArray(items)) {
    nodes.items.forEach((node, index) => lines.set(items[index], lineAt((node as { range?: number[] }).range?.[0])));
  }
  sink.document(value, lineAt(document.contents?.range[0]), lines);
}

interface Parsed {
  text: string;
  document: Document.Parsed;
  lineCounter: LineCounter;
}

function parse(text: string): Parsed {
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const;
  return { text, lineCounter, document: parseDocument(text, options) };
}

/** If indenting does not mend it, the first error is the one that names the mistake. */
function parseAsKubectl(text: string): Parsed {
  const strict = parse(text);
  const indented = strict.document.errors.length > 0 ? withContinuationsIndented(text) : text;
  const mended = indented === text ? strict : parse(indented);
  return mended.document.errors.length === 0 ? mended : strict;
}

function describe({ code }: YAMLError, text: string): string {
  if (code === 'TAB_AS_INDENT') return 'the YAML is indented with tabs, which must be spaces';
  if (/(^|:) *\u00a0/m.test(text)) return 'the YAML has no-break spaces, which must be ordinary spaces';
  const hint = text.includes('{{') ? '; if it is a template, render it first' : '';
  return `it is not valid YAML (${code.toLowerCase().replaceAll('_', ' ')}${hint})`;
}

/** The parser's own check, and its search for each alias, take time that grows with the square of their number. */
function findRepeatedKey(document: Document, where: string): { key: Scalar; isAtTop: boolean } | undefined {
  let repeated: { key: Scalar; isAtTop: boolean } | undefined;
  let aliases = 0;
  visit(document, {
    Alias() {
      if (++aliases > MAX_ALIASES) throw tooManyAliases(where);
    },
    Map(_key, map) {
      const names = new Set<unknown>();
      for (const { key } of map.items) {
        if (isScalar(key) && names.size === names.add(key.value).size)
          repeated ??= { key, isAtTop: map === document.contents };
      }
    },
  });
  return repeated;
}

function tooManyAliases(where: string): LimitError {
  return new LimitError(`${where}: YAML aliases expand past the limit of ${MAX_ALIASES}. Write the values out.`);
}

function toJson(document: Document, where: string): unknown {
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    if (error instanceof RangeError) throw nestedTooDeep(where);
    if (!/Excessive alias/.test((error as Error).message)) return undefined;
    throw tooManyAliases(where);
  }
}

/** Aliases share their values, so a short text can stand for a huge or endless one. */
function checkExpansion(root: unknown, where: string, textLength: number): void {
  let budget = limits.recordBytes() + textLength;
  const walk = (value: unknown, levels: number): void => {
    budget -= typeof value === 'string' ? value.length + 1 : 1;
    if (budget < 0) throw recordTooLarge(where, 'a document with its YAML aliases expanded');
    if (typeof value !== 'object' || value === null) return;
    if (levels === 0) throw nestedTooDeep(where);
    if (!Array.isArray(value)) budget -= Object.keys(value).join('').length;
    for (const child of Object.values(value)) walk(child, levels - 1);
  };
  walk(root, limits.nesting());
}
