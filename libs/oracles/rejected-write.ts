import { formatRef, groupKind, refId, refOf, type ApiError, type KubeObject } from '#kube';
import { objectOf, type Invocation, type Observation, type Request, type Write } from '#trial';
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
  return invocation.writes.flatMap((write): Finding | [] => {
    const child = objectOf(write);
    const owner = newOwners(write, invocation, seen).find(
      ({ metadata: { namespace } }) => namespace && child.metadata.namespace && namespace !== child.metadata.namespace,
    );
    const isScopeKnown = owner && seen.final.kindOf(owner) !== undefined;
    // With no CRD, an object in `default` may stand for a cluster-scoped one.
    if (!owner || (!isScopeKnown && owner.metadata.namespace === 'default')) return [];
    const actual = 'names an owner in another namespace';
    return {
      kind: 'rejected-write',
      cause: 'metadata.ownerReferences',
      severity: isScopeKnown ? 'error' : 'warning',
      ...placeOf(invocation),
      triggerKind: write.kind,
      changes: [{ object: refOf(child), path: 'metadata.ownerReferences', expected: 'a valid value', actual }],
      summarize: (subjects) =>
        `Reconciling ${subjects} ${write.before ? 'updates' : 'makes'} ${formatRef(refOf(child))}, which ${actual}: a real garbage collector would delete it.`,
    };
  });
}

/** The owners that the write adds, as far as they are the key's own object or one that it has read. */
function newOwners({ before, after, position }: Write, { key, reads }: Invocation, seen: Observation): KubeObject[] {
  const uidsIn = (object: KubeObject | undefined): string[] =>
    object?.metadata.ownerReferences?.map(({ uid }) => uid) ?? [];
  const added = uidsIn(after).filter((uid) => !uidsIn(before).includes(uid));
  if (added.length === 0) return [];
  const candidates = reads.flatMap(({ items }) => items);
  // A process's reads cannot be seen.
  if (key && key.ref.namespace !== after?.metadata.namespace) {
    const written = seen.writes.findLast((write) => write.id === key.id && write.position < position)?.after;
    candidates.push(...[written ?? seen.initial.get(key.ref, key.ref) ?? []].flat());
  }
  return candidates.filter(({ metadata }) => added.includes(metadata.uid ?? ''));
}
