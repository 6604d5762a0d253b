import type { HistoryEvent } from '#events';
import { diff, overlaps, refId } from '#kube';
import { asWritten } from './event-bodies.js';
import { append } from './lists.js';
import type { Observation, Write } from './observation.js';
import { isControlPlane } from './queries.js';

/** What the baseline shows of how the log's events follow from the reconciler's work. A perturbed trial keeps to that. */
export class Precedent {
  private readonly parents: Set<string>;
  /** For each event, how many writes to children came before it. */
  private readonly causes = new Map<HistoryEvent, number>();
  private readonly independent = new Set<HistoryEvent>();
  private readonly recreations = new Set<HistoryEvent>();

  constructor(private readonly baseline: Observation) {
    this.parents = new Set(baseline.reconciles.map(({ key }) => key.id));
    const ownUpdates = new Map<string, Write[]>();
    const lastOutside = new Map<string, HistoryEvent>();
    let childWrites = 0;
    for (const write of baseline.writes) {
      const { by, event, id } = write;
      if (this.isChildWrite(write)) childWrites++;
      if (by && write.before) append(ownUpdates, id, write);
      if (by || !event || this.causes.has(event) || refId(event.ref) !== id) continue;
      this.causes.set(event, childWrites);
      const previous = lastOutside.get(id);
      lastOutside.set(id, event);
      if (isControlPlane(event.actor) || !baseline.waited.has(event)) continue;
      if (event.action === 'create' && previous?.action === 'delete') this.recreations.add(event);
      else if (isIndependentEdit(write, ownUpdates.get(id) ?? [])) this.independent.add(event);
    }
  }

  /** Whether the event had to wait for the reconciler. */
  isFollower(event: HistoryEvent): boolean {
    return this.baseline.waited.has(event) && !this.independent.has(event);
  }

  /** Somebody's edit of fields that the reconciler had not changed. It may come at any time while the object is there. */
  isIndependent(event: HistoryEvent): boolean {
    return this.independent.has(event);
  }

  /** A manifest that only ever meant to change the reconciler's child. */
  isEdit(event: HistoryEvent): boolean {
    return this.baseline.merged.has(event) && !this.recreations.has(event);
  }

  /** Whether a trial with these writes has done what the event may have followed from. */
  hasCause(event: HistoryEvent, writes: readonly Write[]): boolean {
    if (this.recreations.has(event) || !(isControlPlane(event.actor) || this.isFollower(event))) return true;
    const needed = this.causes.get(event);
    return needed !== undefined && writes.filter((write) => this.isChildWrite(write)).length >= needed;
  }

  private isChildWrite({ by, id }: Write): boolean {
    return by !== undefined && !this.parents.has(id);
  }
}

function isIndependentEdit(edit: Write, ownUpdates: readonly Write[]): boolean {
  const paths = pathsOf(edit);
  const own = ownUpdates.slice(-3).flatMap(pathsOf);
  return (
    paths.length > 0 && paths.every((path) => !overlaps(path, 'status') && !own.some((other) => overlaps(path, other)))
  );
}

function pathsOf({ before, after }: Write): string[] {
  return before && after ? diff(asWritten(before), asWritten(after)).map(({ path }) => path) : [];
}
