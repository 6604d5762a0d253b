// What Go says of a request or a reconcile, in the observation's terms.
import { equal, isMap } from '#kube';
import type { ApiCall, ApiOutcome } from '#kube-http';
import { requestOf } from '#programs';
import type { Failure, Invocation, Request } from '#trial';
import { locationInStack, type Exit, type OwnCode, type ReconcileOutcome } from '#wasm';

export function requestFrom(call: ApiCall, outcome: ApiOutcome): Request {
  const request = requestOf(call, outcome);
  // What was to be deleted is gone, and that is no failure.
  if (request.verb === 'delete' && outcome.code === 404) request.error = undefined;
  if (request.verb !== 'update' || request.error || !isMap(call.body)) return request;
  const status = withoutZeroValues(call.body['status']);
  if (!equal(status, withoutZeroValues(outcome.object?.['status']))) request.unsavedStatus = status;
  return request;
}

/** Go sends a struct's unset fields too. */
function withoutZeroValues(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => withoutZeroValues(item) ?? item) : undefined;
  if (!isMap(value)) return value || undefined;
  const fields = Object.entries(value).map(([name, field]) => [name, withoutZeroValues(field)] as const);
  const set = fields.filter(([, field]) => field !== undefined);
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}

export function failureFrom(ended: ReconcileOutcome, { requests }: Invocation, ownCode: OwnCode): Failure | undefined {
  if (ended.outcome === 'panic') return crashFrom({ ...ended, reason: 'panic' }, ownCode);
  if (ended.outcome !== 'error' && ended.outcome !== 'terminal-error') return undefined;
  // A plain work queue is told only to try again.
  const request = requests.findLast(({ error }) => error && (ended.message?.includes(error.message) ?? true));
  return {
    message: ended.message ?? request?.error?.message ?? 'it is queued to be tried again',
    reason: request?.error?.reason,
    request,
    isTerminal: ended.outcome === 'terminal-error',
  };
}

export function crashFrom(
  { reason, message, stack }: Pick<Exit, 'reason' | 'message' | 'stack'>,
  ownCode: OwnCode,
): Failure & Required<Pick<Failure, 'panic'>> {
  const location = stack === undefined ? undefined : locationInStack(stack, ownCode);
  const place = location ? ` (at ${location.file}:${location.line})` : '';
  const what = reason === 'panic' ? `panicked: ${message}` : message.replace(/^It /, '').replace(/\.$/, '');
  const cause = { exited: 'exit', killed: 'exit', 'endless-loop': 'never-returns' }[reason as string] ?? reason;
  return { message, panic: { cause, what: `${what}${place}`, location, stack } };
}
