import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { runOnRealCluster } from '#confirm';
import { findExecutable } from '#processes';
import { hasKubeBinary, startRealCluster } from '#real-cluster';
import { buildScenario, loadReconciler, replay } from '#replay';
import { smallHistory } from './workloads.js';

const SIMULATED_TRIALS = 60_000;
const REAL_TRIALS = 40;
const FAKE_CLIENT_TRIALS = 3000;

/** Includes starting the threads and warming them up. */
async function simulated(threads: number): Promise<number> {
  const options = { trials: SIMULATED_TRIALS, perturb: ['list-order' as const] };
  const report = await replay(await smallHistory(), await loadReconciler('tailscale-ingress@fixed'), options, {
    threads,
  });
  if (report.verdict !== 'clean') throw new Error(`The benchmark's replay is ${report.verdict}.`);
  return report.timing.trialsPerSecond;
}

async function realServer(): Promise<number | undefined> {
  if (!hasKubeBinary('kube-apiserver') || !hasKubeBinary('etcd')) return undefined;
  const { events } = buildScenario(await (await smallHistory()).all(), { actors: [] });
  const real = await startRealCluster();
  try {
    const trials = await runOnRealCluster(real, await loadReconciler('tailscale-ingress@fixed'), events, {
      trials: REAL_TRIALS,
    });
    const warm = trials.slice(REAL_TRIALS / 4);
    return (1000 * warm.length) / warm.reduce((sum, { elapsedMs }) => sum + elapsedMs, 0);
  } finally {
    await real.stop();
  }
}

function fakeClient(): number | undefined {
  if (!findExecutable('go')) return undefined;
  const cwd = fileURLToPath(new URL('../../bench/fake-client', import.meta.url));
  const output = execFileSync('go', ['run', '.', String(FAKE_CLIENT_TRIALS)], { cwd, encoding: 'utf8' });
  const { trials, seconds } = JSON.parse(output) as { trials: number; seconds: number };
  return trials / seconds;
}

export async function benchTrials(): Promise<string> {
  const [one, two] = [await simulated(1), await simulated(2)];
  const peer = (name: string, rate: number | undefined, needs: string): string =>
    rate === undefined
      ? `  ${name}: not run, needs ${needs}`
      : `  ${name}: ${rate.toFixed(1)}; one thread is ${(one / rate).toFixed(1)} times that`;
  return [
    'Trials a second',
    `  one thread: ${one}`,
    `  two threads: ${two}, ${(two / one).toFixed(2)} times one`,
    peer('kube-apiserver', await realServer(), 'etcd and kube-apiserver on PATH or in KUBEBUILDER_ASSETS'),
    peer("controller-runtime's fake client", fakeClient(), 'Go'),
  ].join('\n');
}
