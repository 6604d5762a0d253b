import { groupKind, refId, refOf, type ApiError } from '#kube';
import type { Attempt, Call } from '#runtime';
import { triggerOf, type Finding } from './finding.js';
import { describeAttempt } from './miss-cause.js';

const REFUSALS = new Set([400, 403, 405, 413, 415, 422]);
const RACES =
  /because it is being terminated|no new finalizers can be added|while custom resource definition is terminating/;

export function rejectedWrites(call: Call): Finding[] {
  return unhandledRefusals(call).map((attempt) => {
    const error = attempt.error!;
    const refused = error.details?.causes?.find(({ field }) => field);
    return {
      kind: 'rejected-write',
      cause: refusedField(error),
      severity: 'error',
      subject: call.item?.ref ?? refOf(call.argument!),
      triggerKind: groupKind(attempt.ref),
      trigger: triggerOf(call.origin),
      changes: refused
        ? [{ object: attempt.ref, path: refused.field!, expected: 'a valid value', actual: refused.message }]
        : [],
      fromMs: call.startedMs,
      summarize: (subjects) =>
        `Reconciling ${subjects}, ${describeAttempt(attempt)} is refused: ${abridged(error.message)}.`,
    };
  });
}

/** The server quotes the whole of a refused value, which may be a pod template. */
function abridged(message: string): string {
  return message.replace(/(Invalid value: [{[]).{80,}?([}\]]: )/g, '$1…$2');
}

/** A refusal that trying again cannot cure. */
export function isRejected({ error, injected, raced }: Attempt): boolean {
  return error !== undefined && !injected && !raced && REFUSALS.has(error.code) && !RACES.test(error.message);
}

export function unhandledRefusals({ attempts }: Call): Attempt[] {
  return attempts.filter((attempt, index) => isRejected(attempt) && !isHandled(attempt, attempts.slice(index + 1)));
}

/** Trying an update and, when the field proves immutable, replacing the object is a sound way to work. */
function isHandled(refused: Attempt, later: Attempt[]): boolean {
  return later.some(
    (attempt) =>
      refId(attempt.ref) === refId(refused.ref) && attempt.onStatus === refused.onStatus && !isRejected(attempt),
  );
}

/** Without indexes, so that the same mistake in another item is the same cause. */
export function refusedField(error: ApiError): string {
  return error.details?.causes?.find(({ field }) => field)?.field?.replace(/\[[^\]]*\]/g, '') ?? error.reason;
}
