import type { HistoryEvent } from '#events';
import type { KubeObject } from '#kube';
import type { RealCluster } from '#real-cluster';
import { DEFAULT_SEED, type ReconcilerModule } from '#replay';
import { RealRunner } from './real-runner.js';
import type { TrialResult } from './worker.js';

export interface TimedTrial extends TrialResult {
  /** Includes emptying the server. The first trial also starts the thread and installs CRDs. */
  elapsedMs: number;
}

/** Runs calm trials of a scenario's events, one after another, on a real server that is already up. */
export async function runOnRealCluster(
  real: RealCluster,
  module: ReconcilerModule,
  events: HistoryEvent[],
  { trials = 1, identities = [] }: { trials?: number; identities?: KubeObject[] } = {},
): Promise<TimedTrial[]> {
  const runner = new RealRunner(real, module);
  const subject = { events, identities, invariants: [], seed: DEFAULT_SEED };
  const results: TimedTrial[] = [];
  try {
    while (results.length < trials) {
      const startedMs = performance.now();
      results.push({
        ...(await runner.run({ subject, choices: [], compare: false })),
        elapsedMs: performance.now() - startedMs,
      });
    }
    return results;
  } finally {
    await runner.close();
  }
}
