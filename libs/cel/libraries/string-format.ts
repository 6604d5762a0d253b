import { Duration } from '@marcbachmann/cel-js/evaluator';
import { entriesOf, numberOf, signOf } from '../values.js';
import { timestampText } from './core.js';

const CLAUSE = /%(?:\.(\d+))?(.?)/gs;
const RADIXES: Record<string, number> = { d: 10, x: 16, X: 16, o: 8, b: 2 };
const ESCAPES = new Map([...'\x07\b\f\n\r\t\v\\"'].map((character, index) => [character, `\\${'abfnrtv\\"'[index]}`]));

export function quote(text: string): string {
  return `"${[...text].map((character) => ESCAPES.get(character) ?? character).join('')}"`;
}

/** `'%s has %d'.format([name, count])` */
export function format(template: string, args: unknown[]): string {
  let next = 0;
  return template.replace(CLAUSE, (clause, precision: string | undefined, verb: string) => {
    if (clause === '%%') return '%';
    if (next >= args.length) throw new Error(`index ${next} out of range`);
    const text = formatValue(args[next++], verb, Number(precision ?? 6));
    if (text === undefined) throw new Error(`the clause ${clause} does not fit its argument`);
    return text;
  });
}

function formatValue(value: unknown, verb: string, precision: number): string | undefined {
  if (verb === 's') return textOf(value);
  const number = verb === 'b' && typeof value === 'boolean' ? BigInt(value) : numberOf(value);
  if (verb === 'f' && typeof number === 'number') {
    return number.toLocaleString('en-US', { minimumFractionDigits: precision, maximumFractionDigits: precision });
  }
  if (verb === 'e' && typeof number === 'number') return number.toExponential(precision);
  const radix = RADIXES[verb];
  let digits = radix && typeof number === 'bigint' ? number.toString(radix) : undefined;
  if (radix === 16 && (typeof value === 'string' || value instanceof Uint8Array))
    digits = Buffer.from(value).toString('hex');
  return verb === 'X' ? digits?.toUpperCase() : digits;
}

function textOf(value: unknown): string {
  if (value instanceof Date) return timestampText(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (Array.isArray(value)) return `[${value.map(literalOf).join(', ')}]`;
  const entries = entriesOf(value)?.map(([key, field]) => `${literalOf(key)}:${literalOf(field)}`);
  return entries ? `{${entries.sort(signOf).join(', ')}}` : String(value);
}

/** Inside a list or a map. */
function literalOf(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'number') return value.toFixed(6);
  if (value instanceof Date) return `timestamp("${textOf(value)}")`;
  return value instanceof Duration ? `duration("${textOf(value)}")` : textOf(value);
}
