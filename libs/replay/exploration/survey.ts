import { createHash } from 'node:crypto';
import type { HistoryEvent } from '#events';
import { equal, groupKind, refId } from '#kube';
import { isControlPlane, type Entry } from '#runtime';
import type { Judge } from '../trial/judge.js';
import type { Trial } from '../trial/trial.js';
import type { Survey } from '../workers/tasks.js';
import type { Terrain } from './plan.js';

export async function survey(judge: Judge): Promise<Survey> {
  const startedMs = performance.now();
  const calm = await judge.calm();
  const elapsedMs = performance.now() - startedMs;
  const skipped: Record<string, number> = {};
  for (const reason of calm.skipped.values()) skipped[reason] = (skipped[reason] ?? 0) + 1;
  const written = calm.world.journal.filter(({ by, collected }) => by && !collected);
  const items = calm.manager.controllers
    .flatMap((controller) => [...controller.items.values()])
    .filter(({ last }) => last);
  return {
    reconciles: calm.reconciles,
    failedThroughout: items.length > 0 && items.every(({ last }) => last!.outcome === 'threw'),
    landed: judge.subject.events.length - calm.skipped.size,
    skipped,
    createdKinds: [...new Set(written.filter(({ before }) => !before).map(({ kind }) => kind))],
    namespaces: [...judge.reach.namespaces],
    likelyActors: likelyActors(judge.subject.events, written),
    elapsedMs,
  };
}

/** Those who create what the reconciler creates, add its finalizer, or write the status that it writes. */
function likelyActors(events: readonly HistoryEvent[], written: readonly Entry[]): string[] {
  const marksOf = (id: string, { before, after }: Pick<Entry, 'before' | 'after'>): string[] => {
    if (!after) return [];
    if (!before) return [after.metadata.generateName ? `${groupKind(after)} ${after.metadata.generateName}` : id];
    const added = (after.metadata.finalizers ?? []).filter((name) => !before.metadata.finalizers?.includes(name));
    return [
      ...added.map((name) => `finalizer ${name}`),
      ...(equal(before['status'], after['status']) ? [] : [`status ${id}`]),
    ];
  };
  const own = new Set(written.flatMap((entry) => marksOf(entry.id, entry)));
  const rivals = events.filter(
    (event) =>
      event.action !== 'exists' &&
      !isControlPlane(event.actor) &&
      marksOf(refId(event.ref), event).some((mark) => own.has(mark)),
  );
  return [...new Set(rivals.flatMap(({ actor }) => actor ?? []))].sort();
}

export async function terrainOf(judge: Judge): Promise<Terrain> {
  const { manager } = await judge.calm();
  const watched = manager.controllers.flatMap(({ subscriptions }) => [...subscriptions.keys()]);
  return {
    moments: judge.moments,
    cachedKinds: [...new Set([...watched, ...judge.reach.kinds])],
    longestList: judge.reach.longestList,
  };
}

/** Equal for two runs in which the module did the same. */
export function fingerprintOf({ world, reconciles }: Trial): string {
  const hash = createHash('sha256').update(String(reconciles));
  for (const { id, after, by } of world.journal) if (by) hash.update(JSON.stringify([id, after]));
  return hash.digest('hex');
}
