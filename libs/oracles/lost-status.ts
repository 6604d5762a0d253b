import { isWithin, refId, type FieldDiff } from '#kube';
import type { Attempt, Call } from '#runtime';
import { Aliases } from './aliases.js';
import { canonical } from './canonical.js';
import { diffCanonical } from './compare-states.js';
import { triggerOf } from './finding.js';
import type { Oracle, Scene } from './oracle.js';

const NO_ALIASES = new Aliases([]);

/** An update hands back the stored status, which wipes what the caller had changed in memory. */
export class LostStatus implements Oracle {
  constructor(private readonly scene: Scene) {}

  called(call: Call): void {
    if (!call.item || call.outcome !== 'returned') return;
    call.attempts.forEach((update, index) => {
      if (update.onStatus || update.unsavedStatus === undefined) return;
      const writes = call.attempts
        .slice(index + 1)
        .filter(({ onStatus, ref }) => onStatus && refId(ref) === refId(update.ref));
      if (writes.some(({ error }) => error)) return;
      const tried = writes.flatMap((write) =>
        this.statusChanges(update, write.unsavedStatus ?? write.answer?.['status']),
      );
      const lost = this.statusChanges(update, update.unsavedStatus).filter(
        ({ path }) => !tried.some((field) => isWithin(field.path, path) || isWithin(path, field.path)),
      );
      if (lost.length === 0 || !this.scene.world.cluster.get(update.ref, update.ref)) return;
      this.scene.findings.push({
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
      });
    });
  }

  /** What `status` sets that the server's answer to the update did not have. */
  private statusChanges({ answer }: Attempt, status: unknown): FieldDiff[] {
    const schema = this.scene.world.cluster.kindOf(answer!)?.schema;
    const [stored, held] = [answer!, { ...answer!, status }].map((object) => canonical(object, NO_ALIASES));
    return diffCanonical(stored, held, schema)
      .flatMap(byCondition)
      .filter(({ after }) => after !== undefined);
  }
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
