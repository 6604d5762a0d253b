export const PERTURBATIONS = ['list-order', 'timing', 'stale-cache', 'restart', 'api-error'] as const;
export type Perturbation = (typeof PERTURBATIONS)[number];

/**
 * One departure from the baseline. A moment is the `tick`th call or pause since the event numbered `after` was applied,
 * so a choice keeps its meaning when unrelated events are dropped.
 */
export type Choice =
  | { perturbation: 'list-order'; order: 'reversed' | 'rotating' | 'first' | 'shuffled'; value: number }
  | { perturbation: 'stale-cache'; kind: string; ticks: number }
  | { perturbation: 'timing' | 'restart'; after: number; tick: number }
  | { perturbation: 'api-error'; after: number; tick: number; tookEffect: boolean };

export function perturbationsOf(choices: readonly Choice[]): Perturbation[] {
  return PERTURBATIONS.filter((name) => choices.some(({ perturbation }) => perturbation === name));
}
