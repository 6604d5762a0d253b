import type { Comparison, Presence } from '../replay/report.js';

/** How one version of a comparison stands with one divergence. A change is told against the last version that could tell. */
export function standingOf(
  { versions, presence }: Comparison,
  id: string,
  index: number,
): Presence | 'introduced' | 'fixed' {
  // Version 0.1.0 stored no `presence`.
  const states =
    presence?.find((entry) => entry.id === id)?.versions ??
    versions.map(({ divergences, verdict }): Presence => {
      if (divergences.some((divergence) => divergence.id === id)) return 'present';
      return verdict === 'inconclusive' ? 'unknown' : 'absent';
    });
  const state = states[index] ?? 'unknown';
  const before = states.slice(0, index).findLast((earlier) => earlier !== 'unknown');
  if (state === 'unknown' || before === undefined || before === state) return state;
  return state === 'present' ? 'introduced' : 'fixed';
}
