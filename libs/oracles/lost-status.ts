import { isWithin, refId, type FieldDiff, type FieldSchema, type KubeObject } from '#kube';
import type { Call } from '#runtime';
import { NO_ALIASES } from './aliases.js';
import { canonical } from './canonical.js';
import { diffCanonical } from './compare-states.js';
import { triggerOf, type Finding } from './finding.js';
import type { Scene } from './oracle.js';

/** An update hands back the stored status, which wipes what the caller had changed in memory. */
export function lostStatus(call: Call, { world }: Scene): Finding[] {
  if (!call.item || call.outcome !== 'returned') return [];
  return call.attempts.flatMap((update, index): Finding[] => {
    if (update.onStatus || update.unsavedStatus === undefined || !world.cluster.get(update.ref, update.ref)) return [];
    const writes = call.attempts
      .slice(index + 1)
      .filter(({ onStatus, ref }) => onStatus && refId(ref) === refId(update.ref));
    if (writes.some(({ error }) => error)) return [];
    const setBy = (status: unknown): FieldDiff[] =>
      statusChanges(update.answer!, status, world.cluster.kindOf(update.ref)?.schema);
    const tried = writes.flatMap((write) => setBy(write.unsavedStatus ?? write.answer?.['status']));
    const lost = setBy(update.unsavedStatus).filter(
      ({ path }) => !tried.some((field) => isWithin(field.path, path) || isWithin(path, field.path)),
    );
    if (lost.length === 0) return [];
    return [
      {
        kind: 'lost-status',
        cause: 'overwritten-by-update',
        severity: 'warning',
        subject: call.item!.ref,
        trigger: triggerOf(call.origin),
        changes: lost.map(({ path, before, after }) => ({
          object: update.ref,
          path,
          expected: after,
          actual: before ?? null,
        })),
        fromMs: call.startedMs,
        summarize: (subjects) =>
          `Reconciling ${subjects}, an update of the ${update.ref.kind} wiped ${lost[0]!.path}, which was set in memory and not written in that run.`,
      },
    ];
  });
}

/** What `status` sets that the stored object does not have. */
function statusChanges(stored: KubeObject, status: unknown, schema: FieldSchema | undefined): FieldDiff[] {
  const [before, held] = [stored, { ...stored, status }].map((object) => canonical(object, NO_ALIASES));
  return diffCanonical(before, held, schema)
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
