import { createHash, randomUUID } from 'node:crypto';
import type { HistorySource } from '#events';
import type { Reconciler } from '#sdk';
import { perturbationsOf, type Driver } from '#trial';
import { confirmDivergences } from './confirm.js';
import { Exploration, ScopeWidened } from './exploration/exploration.js';
import type { ReconcilerModule } from './modules/catalog.js';
import { describe, isProcess, versionsOf } from './modules/evaluate.js';
import type { Placement, ReplayOptions, RunControl } from './options.js';
import type { Report, Reproduction } from './report.js';
import { checkedOptions } from './schemas.js';
import { codeOf, Scope } from './scope.js';
import { conclude } from './verdict.js';
import { WorkerPool } from './workers/pool.js';
import type { Executor } from './workers/tasks.js';
import { buildScenario } from './scenario.js';

/** A loaded module, which runs in worker threads; or a reconciler or a driver, which runs unguarded in this one. */
export type Replayable = ReconcilerModule | Reconciler | Driver;

export async function replay(
  source: HistorySource,
  subject: Replayable,
  given: ReplayOptions = {},
  control: RunControl = {},
): Promise<Report> {
  const options = checkedOptions(given);
  return withExecutor([subject], control, async ([module], executor) =>
    replayIn(await Scope.of(source, [module!], options), module!, executor, control),
  );
}

/** Runs the one trial that a reproduction holds, with any version of the reconciler. */
export async function reproduce(
  reproduction: Reproduction,
  subject: Replayable,
  control: RunControl & Placement = {},
): Promise<Report> {
  const startedMs = performance.now();
  const { cluster, allowNetwork } = checkedOptions({ cluster: control.cluster, allowNetwork: control.allowNetwork });
  const { events, identities, definitions, invariants, expect, standIns, seed, choices } = reproduction;
  return withExecutor([subject], { ...control, threads: 1 }, async ([module], executor) => {
    const scenario = { ...buildScenario([], { actors: [] }), events, identities };
    const perturbations = perturbationsOf(choices);
    const job = {
      id: randomUUID(),
      modules: [codeOf(module!)],
      scenario,
      definitions,
      invariants,
      expect,
      standIns,
      seed,
      perturbations,
      allowNetwork,
    };
    const exploration = new Exploration(job, executor, control);
    await exploration.reproduce(reproduction);
    if (module!.name !== reproduction.reconciler.name)
      exploration.warnings.add(
        `The reproduction was made with ${reproduction.reconciler.name}, not with ${module!.name}.`,
      );
    const report = await reportOf(exploration, module!, undefined, startedMs);
    return cluster === 'real' ? confirmDivergences(report, module!, { ...control, allowNetwork }) : report;
  });
}

export async function withExecutor<T>(
  subjects: readonly Replayable[],
  control: RunControl,
  work: (modules: readonly ReconcilerModule[], executor: Executor) => Promise<T>,
): Promise<T> {
  const loaded = subjects.filter((subject) => 'code' in subject);
  const inThread = subjects.find((subject) => !('code' in subject)) as Reconciler | Driver | undefined;
  // Copies of a program run side by side in one thread, which mostly waits.
  const threads = loaded.some(isProcess) ? 1 : control.threads;
  const { modules, executor } = inThread
    ? await inThisThread(inThread)
    : { modules: loaded, executor: new WorkerPool({ ...control, threads }) };
  try {
    return await work(modules, executor);
  } finally {
    await executor.close();
  }
}

async function inThisThread(given: Reconciler | Driver): Promise<{ modules: ReconcilerModule[]; executor: Executor }> {
  // Imported on use, since the thread that only hands out tasks needs no oracle and no driver.
  const [{ InThread }, { subjectOf, subjectWith }] = await Promise.all([
    import('./workers/in-thread.js'),
    import('./subject.js'),
  ]);
  if ('abilities' in given) {
    const module = { name: given.name, version: given.version, actor: [], kinds: [], code: '', digest: '' };
    return { modules: [module], executor: new InThread(subjectWith(given)) };
  }
  const reconciler = versionsOf(given).at(-1)!;
  const module = { ...describe(reconciler), code: '', digest: '' };
  return { modules: [module], executor: new InThread(await subjectOf(reconciler, module)) };
}

export async function replayIn(
  scope: Scope,
  module: ReconcilerModule,
  executor: Executor,
  control: RunControl,
): Promise<Report> {
  const startedMs = performance.now();
  const { cluster, allowNetwork } = scope.options;
  // Each new start has loaded more of the log, so this ends.
  for (;;) {
    control.onProgress?.({ phase: 'loading', done: 0, total: 1 });
    const exploration = new Exploration(await scope.job([module]), executor, control, scope);
    try {
      await exploration.explore(scope.options);
    } catch (error) {
      if (error instanceof ScopeWidened) continue;
      throw error;
    }
    const report = await reportOf(exploration, module, scope, startedMs);
    return cluster === 'real' ? confirmDivergences(report, module, { ...control, allowNetwork }) : report;
  }
}

async function reportOf(
  exploration: Exploration,
  module: ReconcilerModule,
  scope: Scope | undefined,
  startedMs: number,
): Promise<Report> {
  const { job, survey, trials, trialsMs, fidelity, faults, slices } = exploration;
  const { verdict, inconclusive, warnings, notChecked, accepted, divergences } = await conclude(
    exploration,
    module,
    scope,
  );
  const { reconciles = null, writes = {}, invariants = {}, waiting = [] } = survey ?? {};
  const totalMs = performance.now() - startedMs;
  const perSecond = trials > 1 ? (1000 * (trials - 1)) / trialsMs : 1000 / totalMs;
  const digest = survey?.digest
    ? createHash('sha256').update(module.digest).update(survey.digest).digest('hex').slice(0, 16)
    : module.digest;
  return asJson({
    reconciler: { name: module.name, version: module.version, digest },
    verdict,
    inconclusive,
    seed: job.seed,
    trials,
    perturbations: job.perturbations,
    events: {
      replayed: survey?.applied ?? 0,
      skipped: { ...(scope && { 'own-write': 0 }), ...job.scenario.skipped, ...survey?.skipped },
    },
    coverage: { reconciles, writes, invariants, faults, waiting, slices },
    notChecked,
    accepted,
    warnings,
    fidelity,
    timing: { totalMs: Math.round(totalMs), trialsPerSecond: Number(perSecond.toFixed(perSecond < 10 ? 2 : 0)) },
    divergences,
    output: survey?.output,
  });
}

/** Drops `undefined` and shared structure, so that a report equals its stored self. */
export function asJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
