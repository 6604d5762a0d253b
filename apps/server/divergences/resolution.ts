import { Injectable } from '@nestjs/common';
import { Not } from 'typeorm';
import { type DivergenceKind, type ReconcilerModule, type Report, reproduce, type Reproduction } from '#replay';
import { Database } from '../database/database.js';
import { ServiceLog } from '../logger.js';
import { splitReference } from '../reconcilers/reconcilers.service.js';
import type { Run } from '../runs/run.entity.js';
import { Schedule } from '../schedules/schedule.entity.js';
import { latestSighting } from './divergence-view.js';
import { StoredDivergence } from './divergence.entity.js';

export type Passed = Pick<StoredDivergence, 'id' | 'timesSeen'>;

/** A reconciler in one of these states never got far enough to show that anything is fixed. */
const MASKING: DivergenceKind[] = ['crash', 'failing', 'hot-loop'];
const MAX_CHECKS_PER_RUN = 200;

/** Decides what a replay's version has fixed. A divergence's absence from a report proves nothing: the log may be quiet. */
@Injectable()
export class Resolution {
  constructor(
    private readonly database: Database,
    private readonly log: ServiceLog,
  ) {}

  /** The reconciler's unresolved divergences whose stored reproduction `module` passes. */
  async passed(run: Run, module: ReconcilerModule, report: Report, signal: AbortSignal): Promise<Passed[]> {
    const candidates = await this.database.read.find(StoredDivergence, {
      select: {
        id: true,
        kind: true,
        version: true,
        digest: true,
        scheduleId: true,
        timesSeen: true,
        lastSeenAt: true,
      },
      where: { reconciler: report.reconciler.name, state: Not('resolved') },
      order: { lastSeenAt: 'DESC' },
      take: MAX_CHECKS_PER_RUN,
    });
    const passed: Passed[] = [];
    for (const { id, kind, version, digest, scheduleId, timesSeen } of candidates) {
      if (report.divergences.some((found) => found.id === id)) continue;
      if (kind === 'recorded-drift') {
        if (await this.isDriftGone(id, run, report)) passed.push({ id, timesSeen });
        continue;
      }
      // The very code that failed could pass only by luck.
      if (version === report.reconciler.version && digest === report.reconciler.digest) continue;
      if (await this.isAnothersToResolve(run, scheduleId, report.reconciler.name)) continue;
      if (await this.passes(id, run, module, signal)) passed.push({ id, timesSeen });
    }
    return passed;
  }

  /** With one schedule on the deployed version and one on the fix, they would otherwise resolve and regress it by turns. */
  private async isAnothersToResolve(run: Run, seenBy: string | null, reconciler: string): Promise<boolean> {
    if (run.scheduleId === null || seenBy === null || seenBy === run.scheduleId) return false;
    const other = await this.database.read.findOneBy(Schedule, { id: seenBy, paused: false });
    return other !== null && splitReference(other.replay.reconciler!).name === reconciler;
  }

  /**
   * A drift's reproduction is the stale state itself, so no version passes it. Its check looks at the whole state,
   * whatever the seed or the day's events, so the same check on a later state of the same cluster decides.
   */
  private async isDriftGone(id: string, run: Run, report: Report): Promise<boolean> {
    const { drift, to, namespace } = run.options;
    if (!drift || to || report.verdict === 'inconclusive') return false;
    const row = await this.database.read.findOneByOrFail(StoredDivergence, { id });
    const { logId, subjects } = latestSighting(row);
    const isSameCluster = logId === run.logId || (run.scheduleId !== null && run.scheduleId === row.scheduleId);
    return isSameCluster && subjects.every((subject) => !namespace || namespace.includes(subject.namespace ?? ''));
  }

  private async passes(id: string, run: Run, module: ReconcilerModule, signal: AbortSignal): Promise<boolean> {
    const select = { id: true, kind: true, reproduction: true };
    const row = await this.database.read.findOne(StoredDivergence, { select, where: { id } });
    if (!row?.reproduction) return false;
    try {
      const { verdict, divergences } = await reproduce(JSON.parse(row.reproduction) as Reproduction, module, {
        signal,
        allowNetwork: run.options.allowNetwork,
      });
      // A key that is still missed, though for another cause, is no better off.
      const masking = row.kind === 'missed-reconcile' ? [...MASKING, row.kind] : MASKING;
      return (
        verdict !== 'inconclusive' && !divergences.some((found) => found.id === id || masking.includes(found.kind))
      );
    } catch (error) {
      signal.throwIfAborted();
      this.log.warn('a stored reproduction could not run', { runId: run.id, divergenceId: id, error });
      return false;
    }
  }
}
