import { startRealCluster, type RealCluster } from '#real-cluster';
import type { Divergence, ReconcilerModule, Report, RunControl } from '#replay';
import { RealServerError } from './real-api.js';
import { RealRunner } from './real-runner.js';

export interface ConfirmControl extends Pick<RunControl, 'signal'> {
  /** A server from `startRealCluster`, in place of a new one. What earlier trials left on it is removed. */
  real?: RealCluster;
}

/** These end the thread that runs the module, whichever server it talks to. */
const FATAL_CAUSES = ['never-returns', 'out-of-memory', 'exit'];

/**
 * Runs each divergence's reproduction against a real kube-apiserver, and marks it `confirmed` or not. One that could
 * not be tried is left unmarked, and a warning says why.
 */
export async function confirmDivergences(
  report: Report,
  module: ReconcilerModule,
  { signal, real: given }: ConfirmControl = {},
): Promise<Report> {
  if (report.divergences.length === 0) {
    return {
      ...report,
      warnings: [...report.warnings, 'There is no divergence to confirm, so no real API server was asked.'],
    };
  }
  const real = given ?? (await startRealCluster({ signal }));
  const runner = new RealRunner(real, module, signal);
  const result: Report = { ...report, warnings: [...report.warnings], divergences: [] };
  try {
    for (const divergence of report.divergences) {
      let confirmed: boolean | undefined;
      try {
        confirmed = await shows(runner, divergence);
      } catch (error) {
        if (!(error instanceof RealServerError)) throw error;
        result.warnings.push(`Divergence ${divergence.id} could not be tried on a real API server: ${error.message}.`);
      }
      const marked = { ...divergence, confirmed };
      if (confirmed === undefined) delete marked.confirmed;
      result.divergences.push(marked);
    }
    return result;
  } finally {
    await runner.close();
    if (!given) await real.stop();
  }
}

async function shows(runner: RealRunner, { id, kind, cause, reproduction }: Divergence): Promise<boolean> {
  const { events, identities, invariants, seed, choices, drift } = reproduction;
  if (drift) throw new RealServerError('drift is judged on the recorded state, with no history to replay');
  if (kind === 'crash' && FATAL_CAUSES.includes(cause))
    throw new RealServerError('it stops the thread that runs the module');
  const { ids } = await runner.run({
    subject: { events, identities, invariants, seed },
    choices,
    compare: kind.endsWith('-dependent'),
  });
  return ids.includes(id);
}
