// Reads what the pages print for an event or a time, so that any of it can be typed back into a field.
import { fieldError } from './problems.js';
import type { LogView } from './views.js';

const DAY_MS = 86_400_000;
const SEQUENCE = /^(?:#|event )?(\d[\d,]*)(?: ·.*)?$/i;
const TIME = /^(?:(\d{4}-\d\d-\d\d)[T ])?(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)? ?(Z|UTC|[+-]\d\d:\d\d)?$/i;
/** As the API writes it, which means that very instant. */
const EXACT = /^\S+T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const DAY = /^\d{4}-\d\d-\d\d$/;

export const MOMENT_EXAMPLE = '#300 or 05:08:50';

/** A time stands for its whole second, minute or day. `start` is the first instant of that, and `end` the last. */
export type Edge = 'start' | 'end';

/** The first day on which the log was running at this time of day, or else its first day. */
function dayOf(lastInstant: string, { from, to }: Pick<LogView, 'from' | 'to'>): string | undefined {
  if (!from) return undefined;
  const days = [-1, 0, 1].map((offset) => new Date(Date.parse(from) + offset * DAY_MS).toISOString().slice(0, 10));
  const isInLog = (day: string): boolean => {
    const atMs = Date.parse(`${day}T${lastInstant}`);
    return atMs >= Date.parse(from) && atMs - 60_000 <= Date.parse(to ?? from);
  };
  return days.find(isInLog) ?? days[1];
}

/** A sequence number or an RFC 3339 time, as the API takes them. Throws an error about `field` for any other text. */
export function momentOf(field: string, typed: string, edge: Edge, log: Pick<LogView, 'from' | 'to'> = {}): string {
  const text = typed.trim();
  const sequence = SEQUENCE.exec(text)?.[1];
  if (sequence) return sequence.replaceAll(',', '');
  if (EXACT.test(text) && !Number.isNaN(Date.parse(text))) return text;
  const unreadable = fieldError(
    field,
    'Give an event such as #300, or a time such as 05:08:50 or 2026-03-01 05:08:50.',
  );
  const match = TIME.exec(DAY.test(text) ? `${text} ${edge === 'start' ? '00:00' : '23:59'}` : text);
  if (!match) throw unreadable;

  const [, typedDay, hour = '', minute, second, fraction, typedZone = 'Z'] = match;
  const zone = /^[+-]/.test(typedZone) ? typedZone : 'Z';
  const clock = `${hour.padStart(2, '0')}:${minute}`;
  const first = `${clock}:${second ?? '00'}${fraction ? `.${fraction}` : ''}${zone}`;
  const last = `${clock}:${second ?? '59'}.${(fraction ?? '').padEnd(6, '9')}${zone}`;
  const day = typedDay ?? dayOf(last, log);
  if (!day) throw fieldError(field, 'There is no logged time to take the day from. Give the day too, or an event.');
  const time = `${day}T${edge === 'start' ? first : last}`;
  if (Number.isNaN(Date.parse(time))) throw unreadable;
  return time;
}

export const isSequence = (moment: string): boolean => /^\d+$/.test(moment);
