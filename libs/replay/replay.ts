import type { HistorySource } from '#events';
import { InputError } from '#limits';
import type { Reconciler } from '#sdk';
import { Exploration, ScopeWidened } from './exploration/exploration.js';
import type { ReconcilerModule } from './modules/catalog.js';
import { describe, versionsOf } from './modules/evaluate.js';
import type { ReplayOptions, RunControl } from './options.js';
import type { Report } from './report.js';
import { checked, replayOptionsSchema } from './schemas.js';
import { Scope } from './scope.js';
import { conclude } from './verdict.js';
import { InThread } from './workers/in-thread.js';
import { WorkerPool } from './workers/pool.js';
import type { Executor } from './workers/tasks.js';

/** A loaded module, which runs in worker threads; or a reconciler itself, which runs unguarded in this one. */
export type Replayable = ReconcilerModule | Reconciler;

export async function replay(
  source: HistorySource,
  subject: Replayable,
  given: ReplayOptions = {},
  control: RunControl = {},
): Promise<Report> {
  const options = checked(replayOptionsSchema, given, 'Bad option');
  return withExecutor(subject, control, async (module, executor) =>
    replayIn(await Scope.of(source, [module], options), module, executor, options, control),
  );
}

export async function withExecutor<T>(
  subject: Replayable,
  control: RunControl,
  work: (module: ReconcilerModule, executor: Executor) => Promise<T>,
): Promise<T> {
  const reconciler = 'code' in subject && 'digest' in subject ? undefined : versionsOf(subject).at(-1)!;
  const module = reconciler ? { ...describe(reconciler), code: '', digest: '' } : (subject as ReconcilerModule);
  if (module.program) throw new InputError(`${module.name} names a command, and this entry point runs modules only.`);
  const executor = reconciler ? new InThread(reconciler) : new WorkerPool(control);
  try {
    return await work(module, executor);
  } finally {
    await executor.close();
  }
}

export async function replayIn(
  scope: Scope,
  module: ReconcilerModule,
  executor: Executor,
  options: ReplayOptions,
  control: RunControl,
): Promise<Report> {
  const startedMs = performance.now();
  // Each new start has loaded more of the log, so this ends.
  for (;;) {
    control.onProgress?.({ phase: 'loading', done: 0, total: 1 });
    const exploration = new Exploration(await scope.job([module]), scope, executor, options, control);
    try {
      await exploration.run();
      return reportOf(exploration, scope, module, performance.now() - startedMs);
    } catch (error) {
      if (!(error instanceof ScopeWidened)) throw error;
    }
  }
}

function reportOf(exploration: Exploration, scope: Scope, module: ReconcilerModule, totalMs: number): Report {
  const { job, survey, trials, trialsMs, fidelity } = exploration;
  const { verdict, warnings, divergences } = conclude(exploration, scope, module);
  return asJson({
    reconciler: { name: module.name, version: module.version, digest: module.digest },
    verdict,
    seed: job.seed,
    trials,
    perturbations: job.perturbations,
    events: { replayed: survey?.landed ?? 0, skipped: { 'own-write': 0, ...job.scenario.skipped, ...survey?.skipped } },
    warnings: [...warnings, ...scope.logWarnings],
    fidelity,
    timing: {
      totalMs: Math.round(totalMs),
      trialsPerSecond: Math.round(trials > 1 ? (1000 * (trials - 1)) / trialsMs : 1000 / totalMs),
    },
    divergences,
  });
}

/** Drops `undefined` and shared structure, so that a report equals its stored self. */
export function asJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
