import { overlaps, refId, type FieldDiff, type FieldSchema, type KubeObject } from '#kube';
import type { Invocation, Observation, Request } from '#trial';
import { eachInvocation } from './each-invocation.js';
import { placeOf, type Finding } from './finding.js';
import type { Oracle } from './oracle.js';
import { fieldsChanged } from './state/compare-states.js';

/** An update hands back the stored status, which wipes what the caller had changed in memory. */
export const lostStatus: Oracle = {
  kind: 'lost-status',
  needs: ['sees-reconciles'],
  check: ({ seen }) =>
    eachInvocation(seen, (invocation) => invocation.requests.flatMap((update) => lostBy(update, invocation, seen))),
};

function lostBy(update: Request, invocation: Invocation, seen: Observation): Finding[] {
  const { key, failure, requests, writes } = invocation;
  const { ref, object: stored, unsavedStatus } = update;
  if (!key || failure || update.onStatus || unsavedStatus === undefined || !stored) return [];
  if (writes.some(({ id, after }) => id === refId(ref) && !after)) return [];
  const later = requests
    .slice(requests.indexOf(update) + 1)
    .filter((other) => other.onStatus && refId(other.ref) === refId(ref));
  if (later.some(({ error }) => error)) return [];

  const setBy = (status: unknown): FieldDiff[] => statusChanges(stored, status, seen.final.kindOf(ref)?.schema);
  const tried = later.flatMap((request) => setBy(request.unsavedStatus ?? request.object?.['status']));
  const lost = setBy(unsavedStatus).filter(({ path }) => !tried.some((field) => overlaps(field.path, path)));
  const [first] = lost;
  if (!first) return [];
  return [
    {
      kind: 'lost-status',
      cause: 'overwritten-by-update',
      severity: 'warning',
      ...placeOf(invocation),
      changes: lost.map(({ path, before, after }) => ({ object: ref, path, expected: after, actual: before ?? null })),
      summarize: (subjects) =>
        `Reconciling ${subjects}, an update of the ${ref.kind} wiped ${first.path}, which was set in memory and not written in that run.`,
    },
  ];
}

/** What `status` sets that the stored object does not have. */
function statusChanges(stored: KubeObject, status: unknown, schema: FieldSchema | undefined): FieldDiff[] {
  return fieldsChanged(stored, { ...stored, status }, schema)
    .flatMap(byCondition)
    .filter(({ after }) => after !== undefined);
}

/** The first conditions that an object gets show as one new list, yet each may be lost or written by itself. */
function byCondition(field: FieldDiff): FieldDiff[] {
  if (field.before !== undefined || !field.path.endsWith('.conditions') || !Array.isArray(field.after)) return [field];
  return field.after.map((after: { type?: string }) => ({
    path: `${field.path}[type=${after.type}]`,
    before: undefined,
    after,
  }));
}
