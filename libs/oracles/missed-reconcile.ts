import { missesByReads } from './missed/by-reads.js';
import { missesByRestarts } from './missed/by-restarts.js';
import type { Misses } from './missed/misses.js';
import { seesInside, type Oracle, type Trial } from './oracle.js';

const MOST_REPAIRS = 30;

/** Finds keys that should have been woken: their inputs changed, and a resync would change something. */
export const missedReconcile: Oracle = {
  kind: 'missed-reconcile',
  check: async (trial) => (await trial.once(findMisses)).findings,
};

/** Two keys want different things of one object. A probe shows it, so it is found along with the misses. */
export const collision: Oracle = {
  kind: 'collision',
  needs: ['fork', 'sees-reconciles', 'sees-reads'],
  check: async (trial) => (await trial.once(findMisses)).collisions,
};

/** Reads tell which keys are worth a probe. Without them, a restart probes all keys at once. */
export function findMisses(trial: Trial): Promise<Misses> {
  return seesInside(trial) ? missesByReads(trial) : missesByRestarts(trial);
}

/** The trial once its missed keys have been reconciled, so that one miss is not reported again as a wrong final state. */
export async function repair(trial: Trial): Promise<Trial> {
  const { end, ending } = trial.seen;
  if (!seesInside(trial)) {
    const choices = trial.choices.filter(({ perturbation }) => perturbation === 'list-order');
    return ending === 'idle' ? trial.resync(end, choices.length > 0 ? { choices } : {}) : trial;
  }
  let repaired = trial;
  for (let round = 0; round < MOST_REPAIRS; round++) {
    const { stale } = await repaired.once(findMisses);
    if (stale.size === 0) break;
    repaired = await repaired.carryOn({ keys: stale.keys() });
  }
  return repaired;
}
