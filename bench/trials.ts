import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { historyOfText } from '#events';
import { findExecutable } from '#processes';
import { hasKubeBinary, startRealCluster } from '#real-cluster';
import { buildScenario, loadReconciler, RealRunner } from '#replay';
import { measureTrials } from './module-figures.js';
import { spread } from './spread.js';
import { smallLog } from './workloads.js';

const ROUNDS = 7;
const REAL_TRIALS = 30;
const FAKE_CLIENT_TRIALS = 40;
const LEAN_FAKE_CLIENT_TRIALS = 3000;

async function realServer(): Promise<number | undefined> {
  if (!hasKubeBinary('kube-apiserver') || !hasKubeBinary('etcd')) return undefined;
  const { events } = buildScenario(await (await historyOfText(smallLog(), 'bench.jsonl')).all(), { actors: [] });
  const module = await loadReconciler('tailscale-ingress@fixed');
  const real = await startRealCluster();
  const runner = await RealRunner.open(real, module);
  const runTrials = async (count: number): Promise<void> => {
    for (let trial = 0; trial < count; trial++) {
      const { refusal } = await runner.run({ events, identities: [], invariants: [], seed: 1, choices: [] }, [
        'missed-reconcile',
      ]);
      if (refusal) throw new Error(refusal);
    }
  };
  try {
    await runTrials(REAL_TRIALS / 3);
    const startedMs = performance.now();
    await runTrials(REAL_TRIALS);
    return (1000 * REAL_TRIALS) / (performance.now() - startedMs);
  } finally {
    await runner.close();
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
  ['one thread', () => measureTrials(1).perSecond],
  ['two threads', () => measureTrials(2).perSecond],
  ['kube-apiserver', realServer, NEEDS_SERVER],
  ["controller-runtime's fake client", () => fakeClient(FAKE_CLIENT_TRIALS), 'Go'],
  ['the fake client without managed fields', () => fakeClient('-lean', LEAN_FAKE_CLIENT_TRIALS), 'Go'],
];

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
