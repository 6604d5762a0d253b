import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { runOnRealCluster } from '#confirm';
import { findExecutable } from '#processes';
import { hasKubeBinary, startRealCluster } from '#real-cluster';
import { buildScenario, loadReconciler, replay, type Progress } from '#replay';
import { smallHistory } from './workloads.js';

const ROUNDS = 7;
const TRIALS_PER_THREAD = 32_000;
const REAL_TRIALS = 40;
const FAKE_CLIENT_TRIALS = 40;
const LEAN_FAKE_CLIENT_TRIALS = 3000;

/** Like each peer, it is timed once it is warm: from the end of the first quarter of its trials. */
async function simulated(threads: number): Promise<number> {
  const trials = threads * TRIALS_PER_THREAD;
  const marks: { done: number; atMs: number }[] = [];
  const onProgress = ({ phase, done }: Progress): void => {
    if (phase === 'exploring' && done >= trials / 4) marks.push({ done, atMs: performance.now() });
  };
  const options = { trials, perturb: ['list-order' as const] };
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

const NEEDS_SERVER = 'etcd and kube-apiserver on PATH or in KUBEBUILDER_ASSETS';
const SIDES: [name: string, measure: () => Promise<number | undefined> | number | undefined, needs?: string][] = [
  ['one thread', () => simulated(1)],
  ['two threads', () => simulated(2)],
  ['kube-apiserver', realServer, NEEDS_SERVER],
  ["controller-runtime's fake client", () => fakeClient(FAKE_CLIENT_TRIALS), 'Go'],
  ['the fake client without managed fields', () => fakeClient('-lean', LEAN_FAKE_CLIENT_TRIALS), 'Go'],
];

function spread(values: number[], digits: number): string {
  const sorted = values.toSorted((a, b) => a - b).map((value) => value.toFixed(digits));
  return `${sorted[Math.floor(sorted.length / 2)]} (${sorted[0]} to ${sorted.at(-1)})`;
}

/** The sides take turns, and each ratio is taken within a round, because a shared machine's speed drifts. */
export async function benchTrials(): Promise<string> {
  const rates = SIDES.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [side, [, measure]] of SIDES.entries()) {
      const rate = await measure();
      if (rate !== undefined) rates[side]!.push(rate);
    }
  }
  const lines = SIDES.map(([name, , needs], side) => {
    const own = rates[side]!;
    if (own.length === 0) return `  ${name}: not run, needs ${needs}`;
    if (side === 0) return `  ${name}: ${spread(own, 0)}`;
    const leads = own.map((rate, round) => rates[0]![round]! / rate);
    return needs
      ? `  ${name}: ${spread(own, 1)}; one thread is ${spread(leads, 1)} times that`
      : `  ${name}: ${spread(own, 0)}; ${spread(
          leads.map((lead) => 1 / lead),
          2,
        )} times one`;
  });
  return [`Trials a second: the median of ${ROUNDS} rounds, and their range`, ...lines].join('\n');
}
