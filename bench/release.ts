import { measureLargeReplay, measureTrials } from './module-figures.js';
import { spread } from './spread.js';

const ROUNDS = 5;

/** By what is measured, with its unit. Less is better. */
type Costs = Record<string, number>;

const WORKLOADS: Record<string, (checkout?: string) => Costs> = {
  'A trial, in one thread'(checkout) {
    const { perSecond, perCpuSecond } = measureTrials(1, checkout);
    return { 'time, µs': 1e6 / perSecond, 'CPU time, µs': 1e6 / perCpuSecond };
  },
  'A baseline of 1,000 Ingresses and Services'(checkout) {
    const { seconds, cpuSeconds, peakMib } = measureLargeReplay(1000, checkout);
    return { 'time, ms': 1000 * seconds, 'CPU time, ms': 1000 * cpuSeconds, 'peak memory, MiB': peakMib };
  },
};

interface Round {
  ours: Costs;
  theirs: Costs;
}

/** The side that goes first alternates, and each ratio is taken within a round, because a machine's speed drifts. */
function takeTurns(measure: (checkout?: string) => Costs, other: string): Round[] {
  return Array.from({ length: ROUNDS }, (_, round) =>
    round % 2 === 0 ? { ours: measure(), theirs: measure(other) } : { theirs: measure(other), ours: measure() },
  );
}

function describeCost(name: string, rounds: Round[]): string {
  const ours = rounds.map((round) => round.ours[name]!);
  const theirs = rounds.map((round) => round.theirs[name]!);
  const ratios = rounds.map((round) => round.ours[name]! / round.theirs[name]!);
  return `  ${name}: ${spread(ratios, 2)} times as much; ${spread(ours, 0)} against ${spread(theirs, 0)}`;
}

/** Compares this tree with the built checkout in `other`. */
export function benchRelease(other: string): string {
  const lines = [`This tree against ${other}: the median of ${ROUNDS} rounds, and their range`];
  for (const [title, measure] of Object.entries(WORKLOADS)) {
    const rounds = takeTurns(measure, other);
    lines.push(title, ...Object.keys(rounds[0]!.ours).map((name) => describeCost(name, rounds)));
  }
  return lines.join('\n');
}
