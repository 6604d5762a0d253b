import { randomUUID } from 'node:crypto';
import type { DivergenceKind } from '#oracles';
import { startRealCluster, type RealCluster } from '#real-cluster';
import type { Chosen } from './lab/setting.js';
import type { ReconcilerModule } from './modules/catalog.js';
import { isProcess } from './modules/evaluate.js';
import type { Placement, RunControl } from './options.js';
import type { Divergence, Report } from './report.js';
import { buildScenario } from './scenario.js';
import { codeOf } from './scope.js';
import { WorkerPool } from './workers/pool.js';
import type { Outcome, RealTrial, ReplayJob } from './workers/tasks.js';

export interface ConfirmControl extends Pick<RunControl, 'signal'>, Pick<Placement, 'allowNetwork'> {
  /** A server from `startRealCluster`, in place of a new one. What earlier trials left on it is removed. */
  real?: RealCluster;
}

/** A fault in a program that depends on its threads does not show every time. */
const ATTEMPTS_FOR_PROGRAM = 2;

/** Runs reproductions of one module on a real API server, one at a time. Each starts on an emptied server. */
export class RealRunner {
  private constructor(
    private readonly pool: WorkerPool,
    private readonly job: ReplayJob,
  ) {}

  static async open(
    real: RealCluster,
    module: ReconcilerModule,
    { signal, allowNetwork }: ConfirmControl = {},
  ): Promise<RealRunner> {
    const { answererFor } = await import('#confirm');
    const pool = new WorkerPool({ signal, threads: 1 }, answererFor(real));
    const scenario = buildScenario([], { actors: [] });
    return new RealRunner(pool, {
      id: randomUUID(),
      modules: [codeOf(module)],
      scenario,
      invariants: [],
      seed: 0,
      perturbations: [],
      allowNetwork,
    });
  }

  run(reproduction: Chosen, kinds: DivergenceKind[]): Promise<Outcome<RealTrial>> {
    return this.pool.run(this.job, 'onRealCluster', reproduction, kinds);
  }

  close(): Promise<void> {
    return this.pool.close();
  }
}

/**
 * Runs each divergence's reproduction against a real kube-apiserver, and marks it `confirmed` or not. One that could
 * not be tried is left unmarked, and a warning says why.
 */
export async function confirmDivergences(
  report: Report,
  module: ReconcilerModule,
  control: ConfirmControl = {},
): Promise<Report> {
  if (report.divergences.length === 0)
    return {
      ...report,
      warnings: [...report.warnings, 'There is no divergence to confirm, so no real API server was asked.'],
    };
  const real = control.real ?? (await startRealCluster({ signal: control.signal }));
  const runner = await RealRunner.open(real, module, control);
  const warnings = [...report.warnings];
  const divergences: Divergence[] = [];
  try {
    for (const { confirmed: earlier, ...divergence } of report.divergences) {
      void earlier;
      const { id, kind, reproduction } = divergence;
      const shows = ({ value, fatal }: Outcome<RealTrial>): boolean =>
        fatal?.id === id || !!value?.found.some((found) => found.id === id);
      const attempt = (): Promise<Outcome<RealTrial>> =>
        runner.run(reproduction, [...new Set([kind, 'rejected-write' as const])]);
      let outcome = await attempt();
      for (let attempts = 1; isProcess(module) && attempts < ATTEMPTS_FOR_PROGRAM && !shows(outcome); attempts++)
        outcome = await attempt();
      const [surprise] = shows(outcome)
        ? []
        : (outcome.value?.found ?? []).filter((found) => !report.divergences.some((known) => known.id === found.id));
      if (outcome.refusal)
        warnings.push(`Divergence ${id} could not be tried on a real API server: ${outcome.refusal}.`);
      if (surprise) warnings.push(`In place of ${id}, the real API server shows this: ${surprise.summary}`);
      divergences.push(outcome.refusal ? divergence : { ...divergence, confirmed: shows(outcome) });
    }
    return { ...report, warnings, divergences };
  } finally {
    await runner.close();
    if (!control.real) await real.stop();
  }
}
