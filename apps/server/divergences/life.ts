import type { EntityManager } from 'typeorm';
import type { Comparison, Divergence, Report } from '#replay';
import { isoTime } from '../background/time.js';
import type { Run } from '../runs/run.entity.js';
import type { DivergenceView } from '../views.js';
import { divergenceView, sightingOf, stateOf } from './divergence-view.js';
import { namespaceTag, StoredDivergence } from './divergence.entity.js';
import { mutedUntil } from './mutes.js';
import type { Passed } from './resolution.js';

const LIFE_LOCK = 7_354_782;

/** Servers that share PostgreSQL take turns at changing divergences, until the transaction ends. SQLite has one writer anyway. */
export async function lockDivergences(manager: EntityManager): Promise<void> {
  if (manager.connection.options.type === 'postgres')
    await manager.query('SELECT pg_advisory_xact_lock($1)', [LIFE_LOCK]);
}

/** The row after one more sighting. */
function sighted(earlier: StoredDivergence | null, run: Run, report: Report, found: Divergence): StoredDivergence {
  const { reproduction, ...sighting } = sightingOf(run, report, found);
  const now = isoTime();
  const mutes = earlier?.mutes ?? [];
  const isBack = earlier?.state === 'resolved';
  return {
    id: found.id,
    reconciler: report.reconciler.name,
    version: report.reconciler.version,
    digest: report.reconciler.digest,
    kind: found.kind,
    cause: found.cause.replaceAll('\0', ''),
    severity: found.severity,
    namespaces: [...new Set(found.subjects.map(({ namespace }) => namespaceTag(namespace ?? '')))].join(''),
    sighting: JSON.stringify(sighting),
    reproduction: JSON.stringify(reproduction),
    state: isBack ? 'regressed' : (earlier?.state ?? 'open'),
    mutes,
    mutedUntil: mutedUntil(mutes, found.subjects),
    note: earlier?.note ?? null,
    told: !isBack && (earlier?.told ?? false),
    scheduleId: run.scheduleId ?? earlier?.scheduleId ?? null,
    timesSeen: (earlier?.timesSeen ?? 0) + Number(run.type === 'replay'),
    firstSeenAt: earlier?.firstSeenAt ?? now,
    lastSeenAt: now,
    resolvedAt: null,
    resolvedBy: null,
  };
}

/** Moves every divergence that a replay saw or fixed to its next state, and gives those that webhooks should hear of. */
export async function recordReplay(
  manager: EntityManager,
  run: Run,
  report: Report,
  passed: Passed[],
  isWorthTelling: (divergence: Divergence) => boolean,
): Promise<DivergenceView[]> {
  await lockDivergences(manager);
  const news: DivergenceView[] = [];
  for (const found of report.divergences) {
    const earlier = await manager.findOneBy(StoredDivergence, { id: found.id });
    const row = sighted(earlier, run, report, found);
    // So it is news again when the mute ends, or when it spreads to a subject that is not muted.
    if (stateOf(row) === 'muted') row.told = false;
    else if (!row.told && isWorthTelling(found)) {
      row.told = true;
      news.push(divergenceView({ ...row, reproduction: undefined }));
    }
    await (earlier ? manager.update(StoredDivergence, { id: row.id }, row) : manager.insert(StoredDivergence, row));
  }
  const resolved = { state: 'resolved' as const, resolvedAt: isoTime(), resolvedBy: report.reconciler.version };
  // If another run saw it while the reproduction ran, `timesSeen` has moved on and it stays as it is.
  for (const { id, timesSeen } of passed) await manager.update(StoredDivergence, { id, timesSeen }, resolved);
  return news;
}

/** A comparison runs old versions on purpose, so it only adds the divergences that are not yet known. */
export async function recordComparison(manager: EntityManager, run: Run, { versions }: Comparison): Promise<void> {
  await lockDivergences(manager);
  for (const report of versions.toReversed())
    for (const found of report.divergences)
      if (!(await manager.existsBy(StoredDivergence, { id: found.id })))
        await manager.insert(StoredDivergence, sighted(null, run, report, found));
}
