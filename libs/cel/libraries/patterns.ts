import { RE2JS } from 're2js';
import type { Library } from '../library.js';
import { internal } from '../names.js';

const MAX_CACHED = 1000;
const MAX_WARNINGS = 10;
const compiled = new Map<string, RE2JS | Error>();

function compileRe2(pattern: string): RE2JS | Error {
  let result = compiled.get(pattern);
  if (result) return result;
  try {
    result = RE2JS.compile(pattern);
  } catch (error) {
    result = error as Error;
  }
  if (compiled.size >= MAX_CACHED) compiled.clear();
  compiled.set(pattern, result);
  return result;
}

function compileJavaScript(pattern: string): RegExp | undefined {
  try {
    return new RegExp(pattern);
  } catch {
    return undefined;
  }
}

/** The patterns of one expression. Version 0.1.0 read them as JavaScript, and users' rules may rely on that. */
export class Patterns {
  static readonly VARIABLE = internal('patterns');
  readonly warnings: string[] = [];

  constructor(private readonly options: { acceptsJavaScript: boolean }) {}

  /** Warns of a pattern that RE2 refuses, and gives what can run it. */
  check(pattern: string): RE2JS | RegExp | Error {
    const re2 = compileRe2(pattern);
    if (re2 instanceof RE2JS || !this.options.acceptsJavaScript) return re2;
    const javaScript = compileJavaScript(pattern);
    const effect = javaScript ? 'It runs as a JavaScript pattern, which Kubernetes would refuse' : 'It cannot run';
    const warning = `The pattern ${JSON.stringify(pattern)} is not valid RE2 (${re2.message}). ${effect}.`;
    if (!this.warnings.includes(warning) && this.warnings.length < MAX_WARNINGS) this.warnings.push(warning);
    return javaScript ?? re2;
  }

  matches(text: string, pattern: string): boolean {
    const matcher = this.check(pattern);
    if (matcher instanceof Error) throw matcher;
    return matcher.test(text);
  }
}

function findAll(text: string, pattern: string, limit = -1n): string[] {
  const re2 = compileRe2(pattern);
  if (!(re2 instanceof RE2JS)) throw re2;
  const matcher = re2.matcher(text);
  const found: string[] = [];
  let lastEnd = -1;
  while ((limit < 0 || found.length < limit) && matcher.find()) {
    // Go passes over an empty match that touches the one before.
    if (matcher.end() !== lastEnd) found.push(matcher.group() ?? '');
    lastEnd = matcher.end();
  }
  return found;
}

export const patterns: Library = {
  functions: {
    [`string.${internal('matches')}(string, Patterns): bool`]: (text: string, pattern: string, own: Patterns) =>
      own.matches(text, pattern),
    'string.find(string): string': (text: string, pattern: string) => findAll(text, pattern, 1n)[0] ?? '',
    'string.findAll(string): list<string>': findAll,
    'string.findAll(string, int): list<string>': findAll,
  },
};
