import type { Invocation, QueueKey } from '#trial';
import type { FinalState } from '../final-state/final-state.js';
import type { Trial } from '../oracle.js';
import type { Difference } from '../state/compare-states.js';

/** A difference between two final states for which the reconciler answers. */
export interface Blamed extends Difference {
  writer: Invocation;
  key: QueueKey;
}

export const CAUSES = { 'history-dependent': 'history', 'order-dependent': 'list-order', 'fault-dependent': 'fault' };

export interface Comparing {
  kind: keyof typeof CAUSES;
  baseline: Trial;
  expected: FinalState;
  actual: FinalState;
  scratch: FinalState;
}

/** Why a correct reconciler leaves a difference. */
export interface Explanation {
  /** Completes "that may be intended, as …". */
  reason: string;
  /** The difference is accepted and counted. Otherwise a bug could look the same, and it is a warning. */
  isCertain: boolean;
  /** The field that it is about, if that is above the difference. */
  path?: string;
}

export type Excuse = (
  difference: Blamed,
  comparing: Comparing,
) => Explanation | undefined | Promise<Explanation | undefined>;

export function certainly(reason: string): Explanation {
  return { reason, isCertain: true };
}

export function perhaps(reason: string): Explanation {
  return { reason, isCertain: false };
}

export function isLeftOver({ path, before }: Difference): boolean {
  return path === '' && before === undefined;
}

export function isMissing({ path, after }: Difference): boolean {
  return path === '' && after === undefined;
}
