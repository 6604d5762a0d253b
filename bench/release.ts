import { ONE_PASS, timeReplay } from './command.js';
import { measureLargeReplay, measureTrials } from './module-figures.js';
import { spread } from './spread.js';
import { ingressesLog } from './workloads.js';

const ROUNDS = 5;

/** By what is measured, with its unit. Less is better. */
type Costs = Record<string, number>;

type Measure = (checkout?: string) => Costs | Promise<Costs>;

const WORKLOADS: Record<string, Measure> = {
  'A trial, in one thread'(checkout) {
    const { perSecond, perCpuSecond } = measureTrials(1, checkout);
    return { 'time, µs': 1e6 / perSecond, 'CPU time, µs': 1e6 / perCpuSecond };
  },
  'A baseline of 1,000 Ingresses and Services'(checkout) {
    const { seconds, cpuSeconds, peakMib } = measureLargeReplay(1000, checkout);
    return { 'time, ms': 1000 * seconds, 'CPU time, ms': 1000 * cpuSeconds, 'peak memory, MiB': peakMib };
  },
  async 'One pass of the command over 5,000 Ingresses'(checkout) {
    const { seconds, peakMib } = await timeReplay(ingressesLog(5000), ONE_PASS, checkout);
    return { 'time, ms': 1000 * seconds, 'peak memory, MiB': peakMib };
  },
};

interface Round {
  ours: Costs;
  theirs: Costs;
}

/** The side that goes first alternates, and each ratio is taken within a round, because a machine's speed drifts. */
async function takeTurns(measure: Measure, other: string): Promise<Round[]> {
  const rounds: Round[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    if (round % 2 === 0) rounds.push({ ours: await measure(), theirs: await measure(other) });
    else rounds.push({ theirs: await measure(other), ours: await measure() });
  }
  return rounds;
}

function describeCost(name: string, rounds: Round[]): string {
  const ours = rounds.map((round) => round.ours[name]!);
  const theirs = rounds.map((round) => round.theirs[name]!);
  const ratios = rounds.map((round) => round.ours[name]! / round.theirs[name]!);
  return `  ${name}: ${spread(ratios, 2)} times as much; ${spread(ours, 0)} against ${spread(theirs, 0)}`;
}

/** Compares this tree with the built checkout in `other`. */
export async function benchRelease(other: string): Promise<string> {
  const lines = [`This tree against ${other}: the median of ${ROUNDS} rounds, and their range`];
  for (const [title, measure] of Object.entries(WORKLOADS)) {
    const rounds = await takeTurns(measure, other);
    lines.push(title, ...Object.keys(rounds[0]!.ours).map((name) => describeCost(name, rounds)));
  }
  return lines.join('\n');
}
