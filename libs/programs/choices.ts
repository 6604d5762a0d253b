import { createHash } from 'node:crypto';
import type { HistoryEvent } from '#events';
import type { Choice, Perturbation } from '#runtime';
import type { Traffic } from './traffic.js';

const MAX_FAULTS = 3;
const MAX_LAG_TICKS = 12;

/** Whole numbers below a bound, decided by the seeds alone. */
export function seededDraws(...seeds: number[]): (bound: number) => number {
  let count = 0;
  return (bound) => createHash('sha256').update(`${seeds.join()},${count++}`).digest().readUInt32BE() % bound;
}

/**
 * The choices of one perturbed trial. Trials take seconds, so none is left to chance: the first ones try each
 * perturbation alone, and faults are aimed at the writes that the calm trial made.
 */
export function chooseFor(
  trial: number,
  seed: number,
  allowed: Perturbation[],
  steps: HistoryEvent[],
  calm: Traffic,
): Choice[] {
  const draw = seededDraws(seed, trial);
  const writes = [...calm.attempts].flatMap(([landed, count]) =>
    Array.from({ length: count }, (_, index) => ({ after: steps[landed - 1]?.sequence ?? 0, tick: index + 1 })),
  );
  const landings = steps.map(({ sequence }) => ({ after: sequence, tick: 0 }));
  const some = <T>(items: T[]): T[] => [
    ...new Set(items.length ? Array.from({ length: MAX_FAULTS }, () => items[draw(items.length)]!) : []),
  ];
  const isAlone = trial <= allowed.length;
  const choose: Record<Perturbation, () => Choice[]> = {
    'list-order': () => [
      { perturbation: 'list-order', order: isAlone ? 'reversed' : 'shuffled', value: draw(2 ** 31) },
    ],
    timing: () => landings.filter(() => draw(3) > 0).map((moment) => ({ perturbation: 'timing', ...moment })),
    'stale-cache': () =>
      [...calm.watched].sort().map((kind) => ({ perturbation: 'stale-cache', kind, ticks: 1 + draw(MAX_LAG_TICKS) })),
    restart: () => some([...writes, ...writes, ...landings]).map((moment) => ({ perturbation: 'restart', ...moment })),
    'api-error': () =>
      some(writes).map((moment) => ({ perturbation: 'api-error', ...moment, tookEffect: draw(2) === 0 })),
  };
  const lead = allowed[(trial - 1) % allowed.length];
  return allowed.filter((name) => name === lead || (!isAlone && draw(2) === 0)).flatMap((name) => choose[name]());
}
