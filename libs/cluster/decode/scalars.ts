import { canonicalQuantity, type Schema } from '#kube';

/** Gives the value as the server stores it, or nothing if Go could not read it. */
export type ScalarReader = (value: unknown) => unknown;

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.(\d+))?(?:Z|[-+]\d\d:\d\d)$/;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

export function isTime(text: string): boolean {
  return RFC_3339.test(text) && !Number.isNaN(Date.parse(text));
}

export function formatTime(timeMs: number): string {
  return `${new Date(timeMs).toISOString().slice(0, 19)}Z`;
}

const isInt32 = (value: unknown): boolean => typeof value === 'number' && (value | 0) === value;

const READERS: Record<string, ScalarReader> = {
  string: (value) => (typeof value === 'string' ? value : undefined),
  boolean: (value) => (typeof value === 'boolean' ? value : undefined),
  number: (value) => (typeof value === 'number' ? value : undefined),
  integer: (value) => (Number.isInteger(value) ? value : undefined),
  int32: (value) => (isInt32(value) ? value : undefined),
  IntOrString: (value) => (typeof value === 'string' || isInt32(value) ? value : undefined),
  quantity: (value) =>
    ['string', 'number'].includes(typeof value) ? canonicalQuantity(String(value).trim()) : undefined,
  byte(value) {
    if (typeof value !== 'string') return undefined;
    const text = value.includes('\n') || value.includes('\r') ? value.replace(/[\r\n]/g, '') : value;
    return text.length % 4 === 0 && BASE64.test(text) ? text : undefined;
  },
  'date-time'(value) {
    if (typeof value !== 'string' || !isTime(value)) return undefined;
    return value.length === 20 ? value : formatTime(Date.parse(value));
  },
  'micro-time'(value) {
    if (typeof value !== 'string' || !isTime(value)) return undefined;
    const micros = (RFC_3339.exec(value)![1] ?? '').padEnd(6, '0').slice(0, 6);
    return `${formatTime(Date.parse(value)).slice(0, -1)}.${micros}Z`;
  },
};

export function scalarName(schema: Schema): string {
  return schema.intOrString ? 'IntOrString' : (schema.format ?? schema.type ?? 'string');
}

export function scalarReader(schema: Schema): ScalarReader {
  return READERS[scalarName(schema)]!;
}

/** What a hand-written value must have meant, such as the label `version: 2`. Nothing if there is no telling. */
export function coerce(value: unknown, schema: Schema): unknown {
  if (typeof value === 'object') return undefined;
  const text = String(value);
  if (schema.type === 'boolean') return text === 'true' ? true : text === 'false' ? false : undefined;
  if (schema.type === 'integer') return /^-?\d+$/.test(text) ? Number(text) : undefined;
  return schema.type === 'number' ? undefined : text;
}
