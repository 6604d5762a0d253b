import { formatRef, groupKind, refId, refOf, type ApiError } from '#kube';
import { isOwnCreation, objectOf, type Invocation, type Observation, type Request } from '#trial';
import { eachInvocation } from './each-invocation.js';
import { describeRequest, placeOf, type Finding } from './finding.js';
import type { Oracle, Trial } from './oracle.js';

const REFUSALS = new Set([400, 403, 405, 413, 415, 422]);
const RACES =
  /because it is being terminated|no new finalizers can be added|while custom resource definition is terminating/;

export const rejectedWrite: Oracle = {
  kind: 'rejected-write',
  check: (trial) =>
    trial.once(findRejectedWrites).map((finding) => {
      if (trial.choices.length === 0 || !endsByItself(finding, trial.seen)) return finding;
      const summarize = (subjects: string): string => `${finding.summarize(subjects)} A later try gets past it.`;
      return { ...finding, severity: 'warning', summarize };
    }),
};

/** Whether the key got past the refusal before the log's next event. */
function endsByItself({ subject, untilMs, shownBy }: Finding, { reconciles }: Observation): boolean {
  if (!subject || untilMs === undefined) return false;
  return reconciles.some(
    ({ key, startedMs, event, failure }) =>
      startedMs >= untilMs && event === shownBy && !failure && refId(key.ref) === refId(subject),
  );
}

export function findRejectedWrites({ seen }: Pick<Trial, 'seen'>): Finding[] {
  return eachInvocation(seen, (invocation) => [...refusals(invocation, seen), ...foreignOwners(invocation, seen)]);
}

/** A refusal that trying again cannot cure. */
export function isRejected({ error, injected, raced }: Request): boolean {
  return error !== undefined && !injected && !raced && REFUSALS.has(error.code) && !RACES.test(error.message);
}

function refusals(invocation: Invocation, seen: Observation): Finding[] {
  const { requests } = invocation;
  const findings = new Map<string, Finding>();
  for (const [index, request] of requests.entries()) {
    const { error, ref } = request;
    if (!error || !isRejected(request) || isHandled(request, requests.slice(index + 1))) continue;
    const refused = error.details?.causes?.find(({ field }) => field);
    // One that only polls never gets past its start.
    const atStartup = request.atStartup && seen.watchedKinds.size > 0;
    const refusal = `${describeRequest(request)} is refused: ${abridged(error.message)}.`;
    findings.set(`${refId(ref)} ${refusedField(error)}`, {
      kind: 'rejected-write',
      cause: refusedField(error),
      severity: atStartup ? 'warning' : 'error',
      ...placeOf(invocation),
      triggerKind: groupKind(ref),
      request,
      changes: refused?.field
        ? [{ object: ref, path: refused.field, expected: 'a valid value', actual: refused.message }]
        : [],
      summarize: (subjects) =>
        atStartup
          ? `At its start, ${refusal} It goes on, so this may be how it learns what the server allows.`
          : `Reconciling ${subjects}, ${refusal}`,
    });
  }
  return [...findings.values()];
}

/** Trying an update and, when the field proves immutable, replacing the object is a sound way to work. */
function isHandled(refused: Request, later: Request[]): boolean {
  return later.some(
    (request) =>
      refId(request.ref) === refId(refused.ref) && request.onStatus === refused.onStatus && !isRejected(request),
  );
}

/** Without indexes, so that the same mistake in another item is the same cause. */
function refusedField(error: ApiError): string {
  return error.details?.causes?.find(({ field }) => field)?.field?.replace(/\[[^\]]*\]/g, '') ?? error.reason;
}

/** The server quotes the whole of a refused value, which may be a pod template. */
function abridged(message: string): string {
  return message.replace(/(Invalid value: [{[]).{80,}?([}\]]: )/g, '$1…$2');
}

/** The server accepts an owner in another namespace. A real garbage collector then finds no such owner, and deletes the child. */
function foreignOwners(invocation: Invocation, seen: Observation): Finding[] {
  const parent = invocation.key?.ref;
  if (!parent?.namespace) return [];
  const findings: Finding[] = [];
  for (const write of invocation.writes) {
    const child = objectOf(write);
    const { namespace, ownerReferences } = child.metadata;
    if (!isOwnCreation(write) || !ownerReferences || !namespace || namespace === parent.namespace) continue;
    // With no CRD, an object in `default` may stand for a cluster-scoped one.
    if (parent.namespace === 'default' && !seen.final.kindOf(parent)) continue;
    const parentId = refId(parent);
    const owner =
      seen.writes.findLast(({ id, position }) => id === parentId && position < write.position)?.after ??
      seen.initial.get(parent, parent);
    if (!ownerReferences.some(({ uid }) => uid === owner?.metadata.uid)) continue;
    const actual = 'names an owner in another namespace';
    findings.push({
      kind: 'rejected-write',
      cause: 'metadata.ownerReferences',
      severity: 'warning',
      ...placeOf(invocation),
      triggerKind: write.kind,
      changes: [{ object: refOf(child), path: 'metadata.ownerReferences', expected: 'a valid value', actual }],
      summarize: (subjects) =>
        `Reconciling ${subjects} makes ${formatRef(refOf(child))}, which ${actual}: a real garbage collector would delete it.`,
    });
  }
  return findings;
}
