import type { Failure, Invocation } from './observation.js';
import { messageOf } from './queries.js';
import type { Monitor } from './session.js';

/** What Go would panic on. A SyntaxError is not among them: it is how `JSON.parse` returns an error. */
const PANICS = new Set(['TypeError', 'ReferenceError', 'RangeError']);
const MOST_WRAPPINGS = 10;

/** What a module's function threw, as data. */
export function failureOf(thrown: unknown, { requests }: Invocation): Failure {
  const { name = '', stack = '', reason, cause } = (thrown ?? {}) as Partial<Error> & { reason?: unknown };
  const message = messageOf(thrown);
  const request = requests.find(({ error }) => error !== undefined && (error === thrown || error === cause));
  const failure = {
    message,
    reason: typeof reason === 'string' ? reason : undefined,
    request,
    isTerminal: isTerminal(thrown),
  };
  if (!PANICS.has(name)) return failure;
  const place = /relist-module:[\w-]+:\d+:\d+/.exec(stack)?.[0];
  return { ...failure, panic: { cause: name, what: `threw ${name}: ${message}${place ? ` (at ${place})` : ''}` } };
}

/** As with `errors.Is`, a wrapped one counts. Each module has its own copy of the class, so it is known by name. */
function isTerminal(thrown: unknown, depth = 0): boolean {
  const { name, cause } = (thrown ?? {}) as Partial<Error>;
  return name === 'TerminalError' || (cause !== undefined && depth < MOST_WRAPPINGS && isTerminal(cause, depth + 1));
}

/** Runs a module's function that gets no context and cannot wait: a filter or a check. What it throws is its failure. */
export function callAtOnce(invocation: Invocation, monitor: Monitor | undefined, body: () => unknown): unknown {
  monitor?.enter(invocation);
  try {
    const value = body();
    if (!isThenable(value)) return value;
    value.then(undefined, () => {});
    throw new TypeError('a filter or a check must give its answer at once, not a promise');
  } catch (error) {
    invocation.failure = failureOf(error, invocation);
    return undefined;
  } finally {
    monitor?.leave();
  }
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}
