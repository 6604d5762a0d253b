import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import type { Comparison, Report } from '#replay';
import { isoTime } from '../background/time.js';
import { Database } from '../database/database.js';
import { recordComparison, recordReplay } from '../divergences/life.js';
import type { Passed } from '../divergences/resolution.js';
import { ServiceLog } from '../logger.js';
import { Metrics } from '../metrics/metrics.js';
import { Schedule } from '../schedules/schedule.entity.js';
import { WebhooksService } from '../webhooks/webhooks.service.js';
import { RunSignals } from './run-signals.js';
import { comparisonSummary, replaySummary, withoutDivergences } from './run-views.js';
import { Run } from './run.entity.js';

type Outcome = Pick<Run, 'status'> & Partial<Pick<Run, 'summary' | 'report' | 'error'>>;

/** A run's result, the divergences' new states and the notices about them are one transaction, so none is lost or doubled. */
@Injectable()
export class RunResults {
  constructor(
    private readonly database: Database,
    private readonly webhooks: WebhooksService,
    private readonly signals: RunSignals,
    private readonly metrics: Metrics,
    private readonly log: ServiceLog,
  ) {}

  async storeReplay(run: Run, report: Report, passed: Passed[]): Promise<void> {
    const outcome = { status: 'succeeded' as const, summary: replaySummary(report), report: JSON.stringify(report) };
    const stored = await this.finish(run, outcome, async (manager) => {
      const news = await recordReplay(manager, run, report, passed, (found) => this.webhooks.isWorthTelling(found));
      for (const divergence of news) await this.webhooks.tellDivergence(manager, run, divergence);
      if (run.scheduleId === null) return;
      // Nobody is watching a scheduled run, and one that cannot judge protects no more than one that fails.
      if (report.verdict === 'inconclusive')
        await this.noteFailure(manager, run, `The replay was inconclusive. ${report.warnings.join(' ')}`);
      else await manager.update(Schedule, { id: run.scheduleId }, { failing: false, lastSuccessAt: isoTime() });
    });
    if (stored) this.metrics.trials.inc(report.trials);
  }

  async storeComparison(run: Run, comparison: Comparison): Promise<void> {
    const summary = comparisonSummary(comparison);
    const outcome = { status: 'succeeded' as const, summary, report: JSON.stringify(comparison) };
    if (await this.finish(run, outcome, (manager) => recordComparison(manager, run, comparison)))
      this.metrics.trials.inc(comparison.versions.reduce((sum, { trials }) => sum + trials, 0));
  }

  async fail(run: Run, reason: string): Promise<void> {
    // A module's own message may hold anything, and PostgreSQL cannot store NUL.
    const error = reason.replaceAll('\0', '\\0');
    await this.finish(run, { status: 'failed', error }, (manager) => this.noteFailure(manager, run, error));
  }

  /** A schedule that keeps failing is reported once, until it has worked again. */
  async noteFailure(manager: EntityManager, run: Run, error: string): Promise<void> {
    const { scheduleId: id } = run;
    if (id === null) return this.webhooks.tellFailure(manager, run, error);
    const { affected } = await manager.update(Schedule, { id, failing: false }, { failing: true });
    if (affected)
      await this.webhooks.tellFailure(manager, run, error, (await manager.findOneByOrFail(Schedule, { id })).name);
  }

  /** Call once the outcome is committed. */
  announce(run: Run, { status }: Outcome): void {
    this.log.info('run finished', { runId: run.id, status });
    this.metrics.finished.inc({ type: run.type, status });
    if (run.startedAt) this.metrics.duration.observe((Date.now() - Date.parse(run.startedAt)) / 1000);
    this.signals.finished(run.id);
    this.webhooks.sendSoon();
  }

  private async finish(run: Run, outcome: Outcome, also: (manager: EntityManager) => Promise<void>): Promise<boolean> {
    const latest: Run['progress'] = this.signals.progress.get(run.id) ?? null;
    // A report has the divergences in full.
    const progress = outcome.report ? withoutDivergences(latest) : latest;
    const stored = await this.database.write(async (manager) => {
      const finished = { ...outcome, progress, claim: null, claimedUntil: null, finishedAt: isoTime() };
      const { affected } = await manager.update(Run, { id: run.id, claim: run.claim! }, finished);
      if (affected) await also(manager);
      return Boolean(affected);
    });
    if (stored) this.announce(run, outcome);
    return stored;
  }
}
