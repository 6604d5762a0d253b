import type { Invocation, QueueKey } from '#trial';
import type { FinalState } from '../final-state/final-state.js';
import type { Difference } from '../state/compare-states.js';

/** A difference between two final states for which the reconciler answers. */
export interface Blamed extends Difference {
  writer: Invocation;
  key: QueueKey;
}

export interface Comparing {
  kind: 'history-dependent' | 'order-dependent' | 'fault-dependent';
  expected: FinalState;
  actual: FinalState;
  scratch: FinalState;
}

/** Completes "that may be intended, as …", if a correct reconciler could leave such a difference. */
export type Excuse = (difference: Blamed, comparing: Comparing) => string | undefined | Promise<string | undefined>;
