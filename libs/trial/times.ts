import { isMap } from '#kube';

const TIMESTAMP = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?( ?(Z|[+-]\d\d:?\d\d))?( [A-Z]{3,5})?( m=[+-][\d.]+)?/g;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d|^\d{10}(\d{3})?$/;
const EPOCH_TIME = /\b(\d{10})(\d{3}){0,3}(\.\d+)?\b/g;
const DAY_SECONDS = 86_400;
const ANY_TIME = '<time>';

export function isTime(value: unknown): boolean {
  return (typeof value === 'string' || typeof value === 'number') && TIME.test(String(value));
}

/** A program reads the real clock, so no two of its runs agree on a time. */
function withoutTimes(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutTimes);
  if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, withoutTimes(field)]));
  if (typeof value !== 'string' && typeof value !== 'number') return value;
  const masked = String(value)
    .replace(TIMESTAMP, ANY_TIME)
    .replace(EPOCH_TIME, (whole, seconds: string) =>
      Math.abs(Number(seconds) - Date.now() / 1000) < DAY_SECONDS ? ANY_TIME : whole,
    );
  return masked === String(value) ? value : masked;
}

export function differsOnlyInTime({ before, after }: { before?: unknown; after?: unknown }): boolean {
  const [one, other] = [before, after].map((value) => JSON.stringify(withoutTimes(value) ?? ANY_TIME));
  return one === other;
}
