export const PERTURBATIONS = [
  'list-order',
  'timing',
  'stale-cache',
  'restart',
  'api-error',
  'relist',
  'cache-rewind',
] as const;
export type Perturbation = (typeof PERTURBATIONS)[number];

/**
 * One departure from the baseline. A moment is the `tick`th call or pause since the event numbered `after` was applied,
 * so a choice keeps its meaning when unrelated events are dropped.
 */
export type Choice =
  | { perturbation: 'list-order'; order: 'reversed' | 'rotating' | 'first' | 'shuffled'; value: number }
  | { perturbation: 'stale-cache'; kind: string; ticks: number }
  /** With `overlap`, a module's other controllers also do their work then, in the middle of a reconcile. */
  | { perturbation: 'timing'; after: number; tick: number; overlap?: boolean }
  /** With `events`, it stays down for a while, and for up to that many more events. */
  | { perturbation: 'restart'; after: number; tick: number; events?: number }
  /** With `conflict`, somebody else writes to the object just before an update, which is therefore refused. */
  | { perturbation: 'api-error'; after: number; tick: number; tookEffect: boolean; conflict?: boolean }
  /** The watches break just before the event numbered `after`, and stay broken for up to `events` more. */
  | { perturbation: 'relist'; after: number; tick: number; events: number }
  /** A restart, after which the caches hold the state just after the event numbered `to`. */
  | { perturbation: 'cache-rewind'; after: number; tick: number; to: number };

export type Restart = Extract<Choice, { perturbation: 'restart' | 'cache-rewind' }>;

export function perturbationsOf(choices: readonly Choice[]): Perturbation[] {
  return PERTURBATIONS.filter((name) => choices.some(({ perturbation }) => perturbation === name));
}

export function isOverlap(choice: Choice): boolean {
  return choice.perturbation === 'timing' && choice.overlap === true;
}

/** The reconciler is only cut short: there is a perturbation, and none that could show it an old state or another order. */
export function isCrashOrFailure(choices: readonly Choice[]): boolean {
  return (
    choices.length > 0 &&
    choices.every(({ perturbation }) => perturbation === 'restart' || perturbation === 'api-error')
  );
}

/** Things only come late or in another order: nothing fails, and nothing is lost. */
export function isMereLag(perturbations: readonly Perturbation[]): boolean {
  return perturbations.every((name) => name === 'stale-cache' || name === 'timing' || name === 'list-order');
}
