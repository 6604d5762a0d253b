import type { Finding } from '#oracles';
import type { Choice, Perturbation } from '#runtime';
import type { Hit } from '../workers/tasks.js';

const PLAINEST_FIRST: Perturbation[] = ['restart', 'api-error', 'stale-cache', 'timing', 'list-order'];

/** Many faults lead to the same wrong state, and a single restart tells the story best. */
export function obscurityOf({ kind }: Finding, choices: readonly Choice[]): number {
  if (kind !== 'fault-dependent') return 0;
  return choices.length === 1 ? PLAINEST_FIRST.indexOf(choices[0]!.perturbation) : PLAINEST_FIRST.length;
}

/** One hit for each id, from hits in trial order. An error takes the place of an earlier warning. */
export function mergeHits(hits: readonly Hit[]): Hit[] {
  const merged = new Map<string, Hit>();
  for (const hit of hits) {
    const known = merged.get(hit.id);
    const shown =
      !known || (known.severity === hit.severity ? hit.obscurity < known.obscurity : hit.severity === 'error')
        ? hit
        : known;
    merged.set(hit.id, { ...shown, trials: hit.trials + (known?.trials ?? 0) });
  }
  return [...merged.values()];
}
