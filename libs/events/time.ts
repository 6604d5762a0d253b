const CANONICAL = /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{6})?Z$/;
const RFC_3339 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;

/**
 * A time as kube-apiserver writes it, in UTC with microseconds, so that text order is time order.
 * Takes RFC 3339, with UTC for a missing zone, or a Unix time in any unit from seconds to nanoseconds.
 */
export function canonicalTime(value: unknown): string | undefined {
  if (typeof value === 'number') return fromUnixTime(value);
  if (typeof value !== 'string') return undefined;
  if (CANONICAL.test(value)) return value.length > 20 ? value : `${value.slice(0, 19)}.000000Z`;
  const match = RFC_3339.exec(value.trim());
  if (!match) return undefined;
  const [, day, minute = '00:00', second = '00', fraction = '', zone = 'Z'] = match;
  const offset = /^[+-]/.test(zone) ? `${zone.slice(0, 3)}:${zone.slice(3).replace(':', '') || '00'}` : 'Z';
  const ms = Date.parse(`${day}T${minute}:${second}${offset}`);
  if (Number.isNaN(ms)) return undefined;
  return `${new Date(ms).toISOString().slice(0, 19)}.${fraction.padEnd(6, '0').slice(0, 6)}Z`;
}

function fromUnixTime(value: number): string | undefined {
  const ms = [value * 1e3, value, value / 1e3, value / 1e6].find((candidate) => candidate < 1e14);
  return ms !== undefined && ms >= 0 ? new Date(ms).toISOString().replace('Z', '000Z') : undefined;
}

export function secondsAfter(time: string, seconds: number): string {
  return (seconds !== 0 && canonicalTime(Date.parse(time) / 1000 + seconds)) || time;
}

/** To the second, as in an object's metadata. */
export function wholeSeconds(time: string): string {
  return `${time.slice(0, 19)}Z`;
}

export function formatDuration(ms: number): string {
  if (ms < 120_000) return `${Math.max(1, Math.round(ms / 1000))} s`;
  if (ms < 7_200_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} days`;
}
