import { Injectable } from '@nestjs/common';
import type { Comparison, Report } from '#replay';
import { ChangeRepository } from '../divergences/store/change.repository.js';
import type { Page } from '../http/paging.js';
import { LogRepository } from '../logs/store/log.repository.js';
import type { ComparisonSummary, ComparisonView, ReplaySummary, ReplayView } from '../views.js';
import type { ResolvedDivergence, RunProgress, RunView, TraceSummary, TraceView } from '../views.js';
import type { RunFilter } from './run-schemas.js';
import { RunSignals } from './run-signals.js';
import { reportOf, type Run, type RunType } from './run.entity.js';
import { RunRepository } from './run.repository.js';

interface ViewOf {
  replay: ReplayView;
  comparison: ComparisonView;
  trace: TraceView;
}

type Viewer<Type extends RunType> = (run: Run, common: RunView, resolved: ResolvedDivergence[]) => ViewOf[Type];

const VIEWERS: { [Type in RunType]: Viewer<Type> } = {
  replay: (run, common, resolved) => ({
    ...common,
    reconciler: run.reconcilers[0] ?? null,
    scheduleId: run.scheduleId,
    summary: run.summary as ReplaySummary | null,
    resolved,
    report: reportOf<Report>(run),
  }),
  comparison: (run, common) => ({
    ...common,
    reconcilers: run.reconcilers,
    summary: run.summary as ComparisonSummary | null,
    report: reportOf<Comparison>(run),
  }),
  trace: ({ question, reconcilers, summary }, common) => ({
    ...common,
    divergenceId: question?.divergenceId ?? '',
    isFixCheck: question?.isFixCheck ?? false,
    reconcilers,
    summary: summary as TraceSummary | null,
  }),
};

/** Runs as the API shows them. */
@Injectable()
export class RunViews {
  constructor(
    private readonly runs: RunRepository,
    private readonly logs: LogRepository,
    private readonly changes: ChangeRepository,
    private readonly signals: RunSignals,
  ) {}

  async of<Type extends RunType>(type: Type, run: Run): Promise<ViewOf[Type]> {
    const [view] = await this.all(type, [this.withProgress(run)]);
    return view as ViewOf[Type];
  }

  /** Without reports, or the divergences found so far. */
  async page<Type extends RunType>(
    type: Type,
    filter: RunFilter & { divergenceId?: string },
  ): Promise<Page<ViewOf[Type]>> {
    const { items, next } = await this.runs.page(type, filter);
    const brief = items.map((run) => ({ ...run, progress: withoutDivergences(this.withProgress(run).progress) }));
    return { items: await this.all(type, brief), next };
  }

  private async all<Type extends RunType>(type: Type, runs: Run[]): Promise<ViewOf[Type][]> {
    const deletedLogs = await this.logs.missing(runs.map(({ logId }) => logId));
    const resolutions = await this.changes.resolutionsBy(runs.map(({ id }) => id));
    return runs.map((run) => {
      const { id, status, logId, logName, logRevision, options, error, createdAt, startedAt, finishedAt } = run;
      const log = { logId, logName, logDeleted: deletedLogs.has(logId), logRevision };
      const times = { createdAt, startedAt, finishedAt };
      const common = { id, status, ...log, options, progress: timedProgress(run), error, ...times };
      const resolved = resolutions.flatMap(({ runId, details }) => (runId === id && details.resolved) || []);
      return VIEWERS[type](run, common, resolved);
    });
  }

  private withProgress(run: Run): Run {
    return run.status === 'running' ? { ...run, progress: this.signals.progress.get(run.id) ?? run.progress } : run;
  }
}

/** By the server's clock, which goes on between the engine's reports and includes the reading of the log. */
function timedProgress(run: Run): RunProgress | null {
  const { startedAt, finishedAt } = run;
  const progress = run.progress as RunProgress | null;
  if (!progress || !startedAt) return progress;
  const endMs = finishedAt ? Date.parse(finishedAt) : Date.now();
  return { ...progress, elapsedMs: endMs - Date.parse(startedAt) };
}

export function withoutDivergences(progress: Run['progress']): Run['progress'] {
  return progress && { ...progress, divergences: undefined, divergencesLeftOut: undefined };
}

export function replaySummary({ verdict, divergences }: Report): ReplaySummary {
  const errors = divergences.filter(({ severity }) => severity === 'error').length;
  return { verdict, errors, warnings: divergences.length - errors };
}

export function comparisonSummary({ versions, regressed, introduced, fixed }: Comparison): ComparisonSummary {
  const inconclusive = versions.some(({ verdict }) => verdict === 'inconclusive');
  return { regressed, inconclusive, introduced: introduced.length, fixed: fixed.length };
}
