import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { runOnRealCluster } from '#confirm';
import { findExecutable } from '#processes';
import { hasKubeBinary, startRealCluster } from '#real-cluster';
import { buildScenario, loadReconciler, replay, type Progress } from '#replay';
import { smallHistory } from './workloads.js';

const SIMULATED_TRIALS = 60_000;
const REAL_TRIALS = 40;
const FAKE_CLIENT_TRIALS = 200;
const LEAN_FAKE_CLIENT_TRIALS = 5000;

/** Like each peer, it is timed once it is warm: from the end of the first quarter of its trials. */
async function simulated(threads: number): Promise<number> {
  const marks: { done: number; atMs: number }[] = [];
  const onProgress = ({ phase, done }: Progress): void => {
    if (phase === 'exploring' && done >= SIMULATED_TRIALS / 4) marks.push({ done, atMs: performance.now() });
  };
  const options = { trials: SIMULATED_TRIALS, perturb: ['list-order' as const] };
  const module = await loadReconciler('tailscale-ingress@fixed');
  const { verdict } = await replay(await smallHistory(), module, options, { threads, onProgress });
  if (verdict !== 'clean') throw new Error(`The benchmark's replay is ${verdict}.`);
  const [first, last] = [marks[0]!, marks.at(-1)!];
  return Math.round((1000 * (last.done - first.done)) / (last.atMs - first.atMs));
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

function fakeClient(...args: (string | number)[]): number | undefined {
  if (!findExecutable('go')) return undefined;
  const cwd = fileURLToPath(new URL('../../bench/fake-client', import.meta.url));
  const output = execFileSync('go', ['run', '.', ...args.map(String)], { cwd, encoding: 'utf8' });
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
    peer("controller-runtime's fake client", fakeClient(FAKE_CLIENT_TRIALS), 'Go'),
    peer('the fake client without managed fields', fakeClient('-lean', LEAN_FAKE_CLIENT_TRIALS), 'Go'),
  ].join('\n');
}
