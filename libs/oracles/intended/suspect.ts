import type { Call, Item } from '#runtime';
import type { Difference } from '../compare-states.js';
import type { Run } from '../run.js';

/** A difference between two final states for which the reconciler answers. */
export interface Blamed extends Difference {
  writer: Call;
}

export interface Comparing {
  kind: 'history-dependent' | 'order-dependent' | 'fault-dependent';
  expected: Run;
  actual: Run;
  scratch: Run;
}

/** Completes "that may be intended, as …", if a correct reconciler could leave such a difference. */
export type Excuse = (difference: Blamed, comparing: Comparing) => string | undefined;

/** The writer's key in another run. */
export function sameItem(run: Run, { item }: Call): Item | undefined {
  const { reconciler } = item?.controller ?? {};
  return item && run.manager.controllers.find((controller) => controller.reconciler === reconciler)?.item(item.key);
}

/** The same field of any object of the kind. */
export function shapeOf({ ref, path }: Difference): string {
  return `${ref.kind} ${path.replace(/\[(?!")[^\]]*\]/g, '')}`;
}
