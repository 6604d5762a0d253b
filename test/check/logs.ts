import { at, audit, bodiless, by, stored } from '../events/builders.js';

export const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** A write of a ConfigMap's data, `seconds` after the log's start. */
export const edit = (seconds: number, data: object, { name = 'web', actor = 'operator' } = {}) =>
  audit(seconds, 'update', stored(name, Math.round(seconds * 100) + 1, { data }), by(actor));

/** Ten writes a second, which flip one value. */
export const loop = (fromSeconds: number, count: number, who: { name?: string; actor?: string } = {}) =>
  times(count, (index) => edit(fromSeconds + index / 10, { mode: `${index % 2}` }, who));

export const fight = (fromSeconds: number, count: number, pauseSeconds: number) =>
  times(count, (i) =>
    edit(fromSeconds + i * pauseSeconds, { replicas: `${i % 2}` }, { actor: i % 2 ? 'argo' : 'hpa' }),
  );

export const refused = (seconds: number, message = 'exceeded quota', verb = 'update', name = 'web') =>
  bodiless(seconds, verb, stored(name, 1), { responseStatus: { code: 403, reason: 'Forbidden', message } });

export const heldDeletion = (seconds: number) =>
  audit(
    seconds,
    'delete',
    stored('old', 2, { metadata: { finalizers: ['example.com/hold'], deletionTimestamp: at(seconds) } }),
  );

/** A read, which only moves the log's clock. */
export const tick = (seconds: number) => bodiless(seconds, 'get', stored('web', 1));

export const NO_DEBUG = {
  name: 'no-debug',
  for: { apiVersion: 'v1', kind: 'ConfigMap' },
  expression: "object.data.mode != 'debug'",
  message: 'debug is on',
};
