import type { Hit } from '../workers/tasks.js';

/** One hit for each id, from hits in trial order. An error takes the place of an earlier warning. */
export function mergeHits(hits: readonly Hit[]): Hit[] {
  const merged = new Map<string, Hit>();
  for (const hit of hits) {
    const known = merged.get(hit.id);
    const shown = !known || (known.severity === 'warning' && hit.severity === 'error') ? hit : known;
    merged.set(hit.id, { ...shown, trials: hit.trials + (known?.trials ?? 0) });
  }
  return [...merged.values()];
}
