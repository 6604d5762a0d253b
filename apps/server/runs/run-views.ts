import type { Comparison, Report } from '#replay';
import type { ComparisonSummary, ComparisonView, ReplaySummary, ReplayView, RunProgress, RunView } from '../views.js';
import { reportOf, type Run } from './run.entity.js';

function runView(run: Run): RunView {
  const { id, status, logId, logName, logRevision, options, error, createdAt, startedAt, finishedAt } = run;
  const progress = timedProgress(run);
  return { id, status, logId, logName, logRevision, options, progress, error, createdAt, startedAt, finishedAt };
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

export function replayView(run: Run): ReplayView {
  return {
    ...runView(run),
    reconciler: run.reconcilers[0]!,
    scheduleId: run.scheduleId,
    summary: run.summary as ReplaySummary | null,
    report: reportOf<Report>(run),
  };
}

export function comparisonView(run: Run): ComparisonView {
  return {
    ...runView(run),
    reconcilers: run.reconcilers,
    summary: run.summary as ComparisonSummary | null,
    report: reportOf<Comparison>(run),
  };
}

export function replaySummary({ verdict, divergences }: Report): ReplaySummary {
  const errors = divergences.filter(({ severity }) => severity === 'error').length;
  return { verdict, errors, warnings: divergences.length - errors };
}

export function comparisonSummary({ versions, regressed, introduced, fixed }: Comparison): ComparisonSummary {
  const inconclusive = versions.some(({ verdict }) => verdict === 'inconclusive');
  return { regressed, inconclusive, introduced: introduced.length, fixed: fixed.length };
}
