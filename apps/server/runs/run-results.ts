import { Injectable } from '@nestjs/common';
import type { Comparison, Report } from '#replay';
import { isoTime } from '../background/time.js';
import { Database, type Transaction } from '../database/database.js';
import { Life } from '../divergences/life.js';
import type { Passed } from '../divergences/resolution.js';
import type { Story } from '../divergences/tracer.js';
import { ServiceLog } from '../logger.js';
import { Metrics } from '../metrics/metrics.js';
import { ScheduleRepository } from '../schedules/schedule.repository.js';
import { WebhooksService } from '../webhooks/webhooks.service.js';
import { RunSignals } from './run-signals.js';
import { comparisonSummary, replaySummary, withoutDivergences } from './run-views.js';
import type { Run } from './run.entity.js';
import { type ClaimedRun, type Outcome, RunRepository } from './run.repository.js';

type Step = (transaction: Transaction) => Promise<void>;

/** A run's result, the divergences' new states and the notices about them are one transaction, so none is lost or doubled. */
@Injectable()
export class RunResults {
  constructor(
    private readonly database: Database,
    private readonly runs: RunRepository,
    private readonly schedules: ScheduleRepository,
    private readonly life: Life,
    private readonly webhooks: WebhooksService,
    private readonly signals: RunSignals,
    private readonly metrics: Metrics,
    private readonly log: ServiceLog,
  ) {}

  async storeReplay(run: ClaimedRun, report: Report, passed: Passed[]): Promise<void> {
    const outcome = { status: 'succeeded' as const, summary: replaySummary(report), report: JSON.stringify(report) };
    const stored = await this.finish(run, outcome, async (transaction) => {
      const now = isoTime();
      await this.life.recordReplay(transaction, run, report, now);
      for (const divergence of passed) await this.life.resolve(transaction, run, divergence);
      if (run.scheduleId === null) return;
      // Nobody is watching a scheduled run, and one that cannot judge protects no more than one that fails.
      if (report.verdict === 'inconclusive') {
        const what = run.reconcilers.length > 0 ? 'replay' : 'check';
        await this.noteFailure(transaction, run, `The ${what} was inconclusive. ${report.warnings.join(' ')}`);
      } else await this.schedules.noteSuccess(transaction, run.scheduleId, run, now);
    });
    if (stored) this.metrics.trials.inc(report.trials);
  }

  async storeComparison(run: ClaimedRun, comparison: Comparison): Promise<void> {
    const summary = comparisonSummary(comparison);
    const outcome = { status: 'succeeded' as const, summary, report: JSON.stringify(comparison) };
    const record: Step = (transaction) => this.life.recordComparison(transaction, run, comparison, isoTime());
    if (await this.finish(run, outcome, record))
      this.metrics.trials.inc(comparison.versions.reduce((sum, { trials }) => sum + trials, 0));
  }

  async storeTrace(run: ClaimedRun, story: Story, passed?: Passed): Promise<void> {
    await this.finish(run, { status: 'succeeded' }, async (transaction) => {
      const resolved = passed !== undefined && (await this.life.resolve(transaction, run, passed));
      await this.runs.setSummary(transaction, run.id, { ...story, resolved });
    });
  }

  async fail(run: ClaimedRun, reason: string): Promise<void> {
    // A module's own message may hold anything, and PostgreSQL cannot store NUL.
    const error = reason.replaceAll('\0', '\\0');
    await this.finish(run, { status: 'failed', error }, (transaction) => this.noteFailure(transaction, run, error));
  }

  /** A schedule that keeps failing is reported once, until it has worked again. Whoever asks for a trace is watching it. */
  async noteFailure(transaction: Transaction, run: Run, error: string): Promise<void> {
    if (run.type === 'trace') return;
    if (run.scheduleId === null) return this.webhooks.tellFailure(transaction, run, error);
    const schedule = await this.schedules.startFailing(transaction, run.scheduleId);
    if (schedule) await this.webhooks.tellFailure(transaction, run, error, schedule.name);
  }

  /** Call once the outcome is committed. */
  announce(run: Run, { status }: Outcome): void {
    this.log.info('run finished', { runId: run.id, status });
    this.metrics.finished.inc({ type: run.type, status });
    if (run.startedAt) this.metrics.duration.observe((Date.now() - Date.parse(run.startedAt)) / 1000);
    this.signals.finished(run.id);
    this.webhooks.sendSoon();
  }

  private async finish(run: ClaimedRun, outcome: Outcome, also: Step): Promise<boolean> {
    const latest: Run['progress'] = this.signals.progress.get(run.id) ?? null;
    // A report has the divergences in full.
    const progress = outcome.report ? withoutDivergences(latest) : latest;
    const stored = await this.database.write(async (transaction) => {
      const isOurs = await this.runs.finish(transaction, run, { ...outcome, progress });
      if (isOurs) await also(transaction);
      return isOurs;
    });
    if (stored) this.announce(run, outcome);
    return stored;
  }
}
