import { Injectable } from '@nestjs/common';
import { type ReconcilerModule, type Report, reproduce } from '#replay';
import { ServiceLog } from '../logger.js';
import { splitReference } from '../reconcilers/reconcilers.service.js';
import type { Run } from '../runs/run.entity.js';
import { ScheduleRepository } from '../schedules/schedule.repository.js';
import type { Sighting } from '../views.js';
import { leadingSighting } from './divergence-view.js';
import { isSame, judge } from './presence.js';
import type { StoredDivergence } from './store/divergence.entity.js';
import { DivergenceRepository } from './store/divergence.repository.js';
import { SightingRepository } from './store/sighting.repository.js';

/** A divergence to resolve, unless its `timesSeen` has moved on meanwhile. */
export interface Passed extends Pick<StoredDivergence, 'id' | 'timesSeen'> {
  version: string;
  reason: string;
  clearedThrough?: string;
}

type Grounds = Pick<Passed, 'reason' | 'clearedThrough'>;

const MAX_CANDIDATES_PER_RUN = 200;

/** Whether a check would have shown it, had it been going on. */
function wasSought({ kind, cause }: Sighting, { coverage, notChecked = [] }: Report): boolean {
  if (kind !== 'invariant') return coverage?.log?.sought.includes(kind) ?? false;
  const isUnjudged = notChecked.some(({ check }) => check === `invariant ${cause}`);
  return Object.hasOwn(coverage?.invariants ?? {}, cause) && !isUnjudged;
}

/** Decides what a replay resolves. A divergence's absence from a report proves nothing: the log may be quiet. */
@Injectable()
export class Resolution {
  constructor(
    private readonly divergences: DivergenceRepository,
    private readonly sightings: SightingRepository,
    private readonly schedules: ScheduleRepository,
    private readonly log: ServiceLog,
  ) {}

  /** A check has no `module`. */
  async passed(run: Run, module: ReconcilerModule | undefined, report: Report, signal: AbortSignal): Promise<Passed[]> {
    if (report.verdict === 'inconclusive') return [];
    const { name, version } = report.reconciler;
    const passed: Passed[] = [];
    for (const id of await this.divergences.unresolvedIds(name, MAX_CANDIDATES_PER_RUN)) {
      if (report.divergences.some((found) => isSame(found, { id }))) continue;
      const row = await this.divergences.whole(id);
      if (!row) continue;
      let grounds: Grounds | undefined;
      if (!module) grounds = await this.hasStopped(row, run, report);
      else if (row.kind === 'recorded-drift') grounds = await this.hasDriftGone(row, run);
      else if (await this.mayResolve(row, run, report)) grounds = await this.passes(row, run, module, signal);
      if (grounds) passed.push({ id, timesSeen: row.timesSeen, version, ...grounds });
    }
    return passed;
  }

  /** Runs the reproduction of the leading sighting. */
  async passes(
    row: StoredDivergence,
    run: Run,
    module: ReconcilerModule,
    signal: AbortSignal,
  ): Promise<Grounds | undefined> {
    const sighting = leadingSighting(row);
    if (!sighting.reproduction) return undefined;
    try {
      const report = await reproduce(sighting.reproduction, module, { signal, allowNetwork: run.options.allowNetwork });
      if (judge(sighting, report).presence !== 'absent') return undefined;
      return { reason: `${module.name}@${module.version} passed the reproduction.` };
    } catch (error) {
      signal.throwIfAborted();
      this.log.warn('a stored reproduction could not run', { runId: run.id, divergenceId: row.id, error });
      return undefined;
    }
  }

  private async mayResolve({ id, scheduleId }: StoredDivergence, run: Run, { reconciler }: Report): Promise<boolean> {
    // Code that has shown it could pass only by luck.
    if (await this.sightings.isShownBy(id, reconciler)) return false;
    if (run.scheduleId === null || scheduleId === null || scheduleId === run.scheduleId) return true;
    // With one schedule on the deployed version and one on the fix, they would resolve and regress it by turns.
    const other = await this.schedules.find(scheduleId);
    return !other || other.paused || splitReference(other.replay.reconciler ?? '').name !== reconciler.name;
  }

  /**
   * A drift's reproduction is the stale state itself, so no version passes it. Its check looks at the whole state,
   * whatever the seed or the day's events, so the same check on a later state of the same cluster decides.
   */
  private async hasDriftGone(row: StoredDivergence, run: Run): Promise<Grounds | undefined> {
    if (!run.options.drift || !(await this.isLaterLook(row, run))) return undefined;
    return { reason: `A later state of ${JSON.stringify(run.logName)} no longer has the drift.` };
  }

  /** What a check found is a stretch of the log, so here too only a later look at the same cluster decides. */
  private async hasStopped(row: StoredDivergence, run: Run, report: Report): Promise<Grounds | undefined> {
    if (!wasSought(leadingSighting(row), report) || !(await this.isLaterLook(row, run))) return undefined;
    // The same trouble has the same id in every cluster, and may go on in another.
    if (await this.sightings.isSeenBySchedule(row.id, run.scheduleId)) return undefined;
    const reason = `A later check of ${JSON.stringify(run.logName)} no longer shows it.`;
    return { reason, clearedThrough: report.coverage?.log?.to };
  }

  /** Whether a run saw the end of the log or the schedule that last showed it, and all of its namespaces. */
  private async isLaterLook(row: StoredDivergence, run: Run): Promise<boolean> {
    const { to, namespace } = run.options;
    const { logId, replayId, subjects } = leadingSighting(row);
    if (to || (namespace && subjects.some((subject) => !namespace.includes(subject.namespace ?? '')))) return false;
    if (logId !== run.logId) return run.scheduleId !== null && run.scheduleId === row.scheduleId;
    const seen = await this.sightings.ofRun(row.id, replayId);
    return (run.logRevision ?? 0) >= (seen?.logRevision ?? 0);
  }
}
