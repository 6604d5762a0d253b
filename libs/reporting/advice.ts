import type { Divergence, DivergenceKind } from '../replay/report.js';

const FOR_MISS = new Map([
  ['no-watch', 'Watch the kind that changed, and map its events to the keys that read it.'],
  [
    'filtered',
    'Let the filter pass this event. Labels, annotations, status and deletion all leave `generation` alone.',
  ],
  ['early-return', "In the handler's loop, skip an item that does not match (`continue`) instead of leaving the loop."],
  ['not-mapped', 'Make the handler return every key whose reconcile reads the object that changed.'],
  [
    'swallowed-error',
    'Return the error from reconcile, so that it is retried. A handler is never retried: let it read from the cache.',
  ],
]);

const FOR_KIND: Record<DivergenceKind, string> = {
  'missed-reconcile': 'Make sure that a change to anything that reconcile reads queues the key that read it.',
  'order-dependent': 'Sort what a cached List returns before choosing from it or writing it out.',
  'fault-dependent':
    'Decide each step from what the cluster holds now, not from an earlier step having run, and look up children live.',
  'history-dependent':
    'Work out the whole desired state from the current inputs, and update or delete whatever is left from earlier ones.',
  'rejected-write': 'Build an object that the server accepts, also when it is an update of what an earlier spec left.',
  'lost-status':
    'An update overwrites the object in memory, status included. Update a copy, or set the status afterwards.',
  'hot-loop':
    'Write only when something differs, keep clocks and List order out of what is written, and give each field one writer.',
  'stuck-deletion': 'Remove the finalizer on every path through deletion, also when what it would clean up is gone.',
  failing: 'If the error means that an input is yet to come, watch for that input and return without an error.',
  invariant: 'Change what reconcile writes so that the rule holds, or narrow the rule if this state is intended.',
  'recorded-drift':
    'Production is stale: restart the controller to repair it, then replay the log to find the missed event.',
  crash: 'Guard against absent objects and fields, and bound every loop.',
};

/** The usual fix. */
export function adviceFor({ kind, cause }: Pick<Divergence, 'kind' | 'cause'>): string {
  return (kind === 'missed-reconcile' ? FOR_MISS.get(cause) : undefined) ?? FOR_KIND[kind];
}
